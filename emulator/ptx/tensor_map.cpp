#include "emulator/ptx/tensor_map.h"

#include <fmt/format.h>

namespace coopref::ptx {

std::uint32_t TensorMap::element_size() const {
  using enum Element;
  if (element == u8) return 1;
  if (element == u16 || element == f16 || element == bf16) return 2;
  return element == u64 || element == s64 || element == f64 ? 8 : 4;
}

std::uint32_t TensorMap::swizzle_width() const {
  return swizzle == Swizzle::none ? 0 : 16U << fmt::underlying(swizzle) % 4;
}

std::optional<std::string> TensorMap::problem() const {
  if (rank < 1 || rank > max_rank) return fmt::format("its rank is {}, and not 1 to 5", rank);
  if (element > Element::tf32_ftz || interleave > Interleave::bytes32 ||
      swizzle > Swizzle::bytes128 || fill > Fill::nan) {
    return "its type, interleave, swizzle or fill is unknown";
  }
  if (address % 16 != 0) return fmt::format("its address {:#x} is no multiple of 16", address);
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    if (extents[axis] == 0 || extents[axis] > std::uint64_t{1} << 32) {
      return fmt::format("dimension {} has {} elements, and not 1 to 2^32", axis, extents[axis]);
    }
    if (axis > 0 && (strides[axis - 1] % 16 != 0 || strides[axis - 1] >> 40 != 0)) {
      return fmt::format("the stride of dimension {} is {}, and no multiple of 16 below 2^40", axis,
                         strides[axis - 1]);
    }
    if (box[axis] == 0 || box[axis] > 256) {
      return fmt::format("side {} of its box is {}, and not 1 to 256", axis, box[axis]);
    }
    if (element_strides[axis] == 0 || element_strides[axis] > 8) {
      return fmt::format("element stride {} is {}, and not 1 to 8", axis, element_strides[axis]);
    }
  }
  if (fill == Fill::nan && element < Element::f16) return "only floats can be filled with NaN";
  if (interleave != Interleave::none) {
    return rank < 3 ? std::optional("interleaving needs a rank of 3 or more") : std::nullopt;
  }
  const std::uint32_t inner = box[0] * element_size();
  if (inner % 16 != 0) return fmt::format("its box's rows have {} bytes, no multiple of 16", inner);
  if (swizzle != Swizzle::none && inner > swizzle_width()) {
    return fmt::format("its box's rows have {} bytes, over the swizzle's {}", inner,
                       swizzle_width());
  }
  return std::nullopt;
}

}  // namespace coopref::ptx
