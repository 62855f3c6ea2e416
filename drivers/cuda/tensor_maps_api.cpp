// Tensor maps that the host makes.
#include <cstring>

#include "drivers/cuda/gpu.h"
#include "emulator/ptx/tensor_map.h"

using namespace coopref::cuda;
using coopref::ptx::TensorMap;

namespace {

void store_map(CUtensorMap* result, const TensorMap& map) {
  constexpr std::uint64_t alignment = 64;
  require(result && address_of(result) % alignment == 0);
  if (const auto problem = map.problem())
    throw Refusal{CUDA_ERROR_INVALID_VALUE, "the tensor map is refused: " + *problem};
  std::memcpy(result, &map, sizeof map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* extents, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* element_strides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) {
  return query([&](Gpu& gpu) {
    require(gpu.device[CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED], CUDA_ERROR_NOT_SUPPORTED);
    require(rank >= 1 && rank <= TensorMap::max_rank && extents && box && element_strides &&
            (strides || rank == 1));
    // Later enumerators are Blackwell's.
    require(type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ && swizzle <= CU_TENSOR_MAP_SWIZZLE_128B &&
            interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
            fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
    TensorMap map{.address = address_of(address),
                  .rank = static_cast<std::uint8_t>(rank),
                  .element = static_cast<TensorMap::Element>(type),
                  .interleave = static_cast<TensorMap::Interleave>(interleave),
                  .swizzle = static_cast<TensorMap::Swizzle>(swizzle),
                  .fill = static_cast<TensorMap::Fill>(fill)};
    for (cuuint32_t i = 0; i < rank; ++i) {
      map.extents[i] = extents[i];
      if (i > 0) map.strides[i - 1] = strides[i - 1];
      map.box[i] = box[i];
      map.element_strides[i] = std::min<cuuint32_t>(element_strides[i], UINT8_MAX);
    }
    store_map(result, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* result, void* address) {
  return query([&](Gpu&) {
    auto map = std::bit_cast<TensorMap>(out(result));
    map.address = address_of(address);
    store_map(result, map);
  });
}
