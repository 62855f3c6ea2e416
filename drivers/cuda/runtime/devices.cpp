// The device, and its limits.
#include <cstddef>
#include <cstring>

#include "drivers/cuda/runtime/runtime.h"

using namespace coopref::cudart;

namespace {

/// A field of cudaDeviceProp. CUDA 13 dropped some, which moved those after them.
struct Property {
  CUdevice_attribute attribute;
  std::size_t offset_in_12, offset = 0, size = sizeof(int);  // the offset is 0 if it was dropped
};

#define FIELD(attribute, field, offset_in_12)                                       \
  Property {                                                                        \
    CU_DEVICE_ATTRIBUTE_##attribute, offset_in_12, offsetof(cudaDeviceProp, field), \
        sizeof(cudaDeviceProp{}.field)                                              \
  }
constexpr Property properties[] = {
    FIELD(MAX_SHARED_MEMORY_PER_BLOCK, sharedMemPerBlock, 296),
    FIELD(MAX_REGISTERS_PER_BLOCK, regsPerBlock, 304),
    FIELD(WARP_SIZE, warpSize, 308),
    FIELD(MAX_PITCH, memPitch, 312),
    FIELD(MAX_THREADS_PER_BLOCK, maxThreadsPerBlock, 320),
    FIELD(MAX_BLOCK_DIM_X, maxThreadsDim[0], 324),
    FIELD(MAX_BLOCK_DIM_Y, maxThreadsDim[1], 328),
    FIELD(MAX_BLOCK_DIM_Z, maxThreadsDim[2], 332),
    FIELD(MAX_GRID_DIM_X, maxGridSize[0], 336),
    FIELD(MAX_GRID_DIM_Y, maxGridSize[1], 340),
    FIELD(MAX_GRID_DIM_Z, maxGridSize[2], 344),
    FIELD(TOTAL_CONSTANT_MEMORY, totalConstMem, 352),
    FIELD(COMPUTE_CAPABILITY_MAJOR, major, 360),
    FIELD(COMPUTE_CAPABILITY_MINOR, minor, 364),
    FIELD(TEXTURE_ALIGNMENT, textureAlignment, 368),
    FIELD(MULTIPROCESSOR_COUNT, multiProcessorCount, 388),
    FIELD(CAN_MAP_HOST_MEMORY, canMapHostMemory, 400),
    FIELD(UNIFIED_ADDRESSING, unifiedAddressing, 604),
    FIELD(GLOBAL_MEMORY_BUS_WIDTH, memoryBusWidth, 612),
    FIELD(L2_CACHE_SIZE, l2CacheSize, 616),
    FIELD(MAX_THREADS_PER_MULTIPROCESSOR, maxThreadsPerMultiProcessor, 624),
    FIELD(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, sharedMemPerMultiprocessor, 640),
    FIELD(MAX_REGISTERS_PER_MULTIPROCESSOR, regsPerMultiprocessor, 648),
    FIELD(MANAGED_MEMORY, managedMemory, 652),
    FIELD(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, sharedMemPerBlockOptin, 696),
    FIELD(MAX_BLOCKS_PER_MULTIPROCESSOR, maxBlocksPerMultiProcessor, 712),
    FIELD(RESERVED_SHARED_MEMORY_PER_BLOCK, reservedSharedMemPerBlock, 720),
    FIELD(HOST_REGISTER_SUPPORTED, hostRegisterSupported, 728),
    FIELD(CLUSTER_LAUNCH, clusterLaunch, 772),
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 348},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 608},
};
#undef FIELD

constexpr std::size_t size_in_12 = 1032;

/// Both versions start alike, with the name, the id and the size of the memory.
cudaError_t describe(cudaDeviceProp* result, int device, std::size_t Property::* offset,
                     std::size_t size) {
  if (!result) return note(cudaErrorInvalidValue);
  std::memset(result, 0, size);
  if (const cudaError_t error =
          forward(cuDeviceGetName, result->name, int{sizeof result->name}, device))
    return error;
  cuDeviceGetUuid(&result->uuid, device);
  cuDeviceTotalMem(&result->totalGlobalMem, device);
  for (const Property& property : properties) {
    int value = 0;
    cuDeviceGetAttribute(&value, property.attribute, device);
    const std::int64_t wide = value;
    if (property.*offset != 0)
      std::memcpy(reinterpret_cast<char*>(result) + property.*offset, &wide, property.size);
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return describe(result, device, &Property::offset, sizeof *result);
}

/// CUDA 12's headers rename the call to this.
extern "C" [[gnu::visibility("default")]] cudaError_t cudaGetDeviceProperties_v2(
    cudaDeviceProp* result, int device) {
  return describe(result, device, &Property::offset_in_12, size_in_12);
}

cudaError_t cudaGetDeviceCount(int* count) { return forward(cuDeviceGetCount, count); }

cudaError_t cudaGetDevice(int* device) { return forward(cuCtxGetDevice, device); }

cudaError_t cudaSetDevice(int ordinal) {
  CUdevice device = 0;
  return forward(cuDeviceGet, &device, ordinal);
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return forward(cuDevicePrimaryCtxSetFlags, 0, flags);
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) { return forward(cuCtxGetFlags, flags); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return forward(cuDeviceGetAttribute, value, static_cast<CUdevice_attribute>(attribute), device);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return forward(cuDeviceGetPCIBusId, text, size, device);
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return forward(cuCtxGetLimit, value, static_cast<CUlimit>(limit));
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return forward(cuCtxSetLimit, static_cast<CUlimit>(limit), value);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return forward(cuCtxGetStreamPriorityRange, least, greatest);
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }

cudaError_t cudaDeviceSynchronize() { return forward(cuCtxSynchronize); }

cudaError_t cudaDeviceReset() { return forward(cuDevicePrimaryCtxReset, 0); }
