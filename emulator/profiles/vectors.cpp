#include "emulator/profiles/vectors.h"

#include <ranges>

#include "emulator/numeric/type_names.h"
#include "emulator/profiles/capabilities.h"

namespace coopref {
namespace {

constexpr std::string_view packed_suffix = "x4";

/// Those that both Vulkan and the model have a name for.
Type parse_vector_component(std::string_view text) {
  using enum Type;
  const Type type = parse_type(text);
  if (std::ranges::count(std::array{f32, f16, e4m3, e5m2, s32, u32, s16, u16, s8, u8}, type) == 0)
    throw InvalidInput(fmt::format("cooperative vectors have no {}", type));
  return type;
}

}  // namespace

std::string format_as(const VectorType& type) {
  return fmt::format("vector of {} {}", type.length, type.component);
}

std::string format_as(const VectorTypes& types) {
  return fmt::format("{},{}{},{},{},{}", types.input, types.interpretation,
                     types.packed ? packed_suffix : "", types.matrix, types.bias, types.result);
}

VectorTypes parse_vector_types(std::string_view text) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, ',')) parts.emplace_back(part.begin(), part.end());
  if (parts.size() != 5) {
    throw InvalidInput(fmt::format(
        "{:?} is not the five types of input, its interpretation, matrix, bias and result", text));
  }
  const bool packed = parts[1].ends_with(packed_suffix);
  if (packed) parts[1].remove_suffix(packed_suffix.size());
  const auto type = [&](std::size_t i) { return parse_vector_component(parts[i]); };
  const VectorTypes types{type(0), type(1), packed, type(2), type(3), type(4)};
  if (packed && (types.input != Type::u32 ||
                 (types.interpretation != Type::s8 && types.interpretation != Type::u8))) {
    throw InvalidInput(fmt::format("{:?}: only u32 can be packed, with s8x4 or u8x4", text));
  }
  return types;
}

std::string format_as(const VectorForm& form) {
  return fmt::format("vector {}{}", form.types, form.transposes ? ", also transposed" : "");
}

const VectorForm* VectorCapabilities::find_form(VectorTypes types, bool has_bias,
                                                bool transposed) const {
  const auto found = std::ranges::find_if(forms, [&](const VectorForm& form) {
    if (!has_bias) types.bias = form.types.bias;
    return form.types == types && form.transposes >= transposed;
  });
  return found == forms.end() ? nullptr : &*found;
}

bool VectorCapabilities::lists(Type component) const {
  return std::ranges::any_of(forms, [&](const VectorForm& form) {
    const auto& [input, interpretation, packed, matrix, bias, result] = form.types;
    return std::ranges::count(std::array{input, interpretation, matrix, bias, result}, component) >
           0;
  });
}

}  // namespace coopref
