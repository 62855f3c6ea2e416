#include "emulator/profiles/type_text.h"

#include <charconv>
#include <ranges>

#include "emulator/numeric/type_names.h"

namespace coopref {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator, std::size_t count,
                                    std::string_view example) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
    if (parts.size() > count) break;
  }
  if (parts.size() != count) {
    throw InvalidInput(fmt::format("{:?} is not of the form {:?}", text, example));
  }
  return parts;
}

std::uint32_t parse_dimension(std::string_view text) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || value < 1 || value > max_matrix_extent) {
    throw InvalidInput(fmt::format("{:?} is not a size from 1 to {}", text, max_matrix_extent));
  }
  return value;
}

}  // namespace

Shape parse_shape(std::string_view text) {
  const auto parts = split(text, 'x', 3, "16x8x16");
  return {parse_dimension(parts[0]), parse_dimension(parts[1]), parse_dimension(parts[2])};
}

MulAddTypes parse_types(std::string_view text) {
  const auto parts = split(text, ',', 3, "f16,f16,f32");
  return {parse_type(parts[0]), parse_type(parts[1]), parse_type(parts[2])};
}

MatrixType parse_matrix_type(std::string_view text) {
  const auto parts = split(text, ' ', 4, "f16 16x8 A subgroup");
  const auto shape = split(parts[1], 'x', 2, "16x8");
  return {parse_type(parts[0]), parse_name<Scope>(parts[3]), parse_dimension(shape[0]),
          parse_dimension(shape[1]), parse_name<Use>(parts[2])};
}

}  // namespace coopref
