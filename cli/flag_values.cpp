#include "cli/flag_values.h"

#include <charconv>
#include <map>

namespace coopref::cli {

Api parse_source(const std::string& language) {
  if (language == "glsl") return Api::vulkan;
  if (language == "cuda") return Api::cuda;
  throw InvalidInput(fmt::format("--source: {:?} is not glsl or cuda", language));
}

Device::Seconds parse_duration(const std::string& text, std::string_view flag) {
  static const std::map<std::string_view, double> units = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double most = 1e9;
  double count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto unit = units.find(end);
  const bool in_range = count >= 0 && count <= most;  // and so no NaN
  if (unit == units.end() || !in_range) {
    throw InvalidInput(
        fmt::format("{}: {:?} is not a time such as 90s, 15m, 8h or 7d", flag, text));
  }
  return Device::Seconds(count * unit->second);
}

}  // namespace coopref::cli
