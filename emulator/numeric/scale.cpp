#include "emulator/numeric/scale.h"

#include <algorithm>
#include <cmath>

namespace coopref {
namespace {

Scale decode(ScaleType type, int code) {
  if (type == ScaleType::ue8m0) {
    return code == 0xFF ? Scale{NAN, -0.0}
                        : Scale{power_of_two(code - 127), power_of_two(code - 127)};
  }
  const double value = to_double(Type::e4m3, code & 0x7F);  // the hardware ignores the top bit
  if (value == 0 || std::isnan(value)) return {value, value == 0 ? 0 : -0.0};
  return {value, power_of_two(std::max(std::ilogb(value), format_of(Type::e4m3).min_exponent()))};
}

}  // namespace

Scaling parse_scaling(std::string_view text) {
  if (!text.ends_with("/16") && !text.ends_with("/32")) {
    throw InvalidInput(
        fmt::format("{:?} is not a scale type and /16 or /32, as in \"ue8m0/32\"", text));
  }
  return {parse_name<ScaleType>(text.substr(0, text.size() - 3)), text.ends_with("16") ? 16U : 32U};
}

std::string format_as(Scaling scaling) { return fmt::format("{}/{}", scaling.type, scaling.size); }

const std::array<Scale, 256>& scale_table(ScaleType type) {
  static const auto tables = [] {
    std::array<std::array<Scale, 256>, names(ScaleType{}).size()> all{};
    for (const ScaleType each : all_of<ScaleType>()) {
      for (int code = 0; code < 256; ++code) all[static_cast<int>(each)][code] = decode(each, code);
    }
    return all;
  }();
  return tables[static_cast<int>(type)];
}

}  // namespace coopref
