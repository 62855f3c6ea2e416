// The words of VK_NV_cooperative_vector. A cooperative vector belongs to one invocation, which
// multiplies it by a matrix that lies in a buffer.
#pragma once

#include <string>

#include "emulator/numeric/format.h"

namespace coopref {

/// The most components that the emulator lets a vector have. Hopper allows 1024.
inline constexpr std::uint32_t max_vector_length = 4096;

struct VectorType {
  Type component;
  std::uint32_t length;

  std::uint32_t size() const { return length * size_of(component); }
  bool operator==(const VectorType&) const = default;
};
std::string format_as(const VectorType& type);

/// As in VkCooperativeVectorPropertiesNV.
struct VectorTypes {
  Type input;
  Type interpretation;  // to which the input is converted
  bool packed;          // instead, each component holds four values of the interpretation
  Type matrix, bias, result;

  bool operator==(const VectorTypes&) const = default;
};
/// Such as "f16,e4m3,e4m3,f16,f16", or "u32,s8x4,s8,s32,s32" for a packed input.
std::string format_as(const VectorTypes& types);
VectorTypes parse_vector_types(std::string_view text);

/// How the matrix lies in memory, in the order of SPIR-V's numbers.
enum class VectorLayout : std::uint8_t {
  row_major,
  column_major,
  inferencing_optimal,
  training_optimal,
};
constexpr auto names(VectorLayout) {
  return name_list("row-major", "column-major", "inferencing-optimal", "training-optimal");
}
constexpr bool is_optimal(VectorLayout layout) { return layout > VectorLayout::column_major; }

}  // namespace coopref
