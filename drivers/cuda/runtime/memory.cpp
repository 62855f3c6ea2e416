// Allocations and copies. An address tells where its memory is, so a copy's kind is not needed.
#include <array>

#include "drivers/cuda/runtime/runtime.h"

using namespace coopref::cudart;

namespace {

/// Unlike the driver, the runtime allocates nothing without an error.
cudaError_t allocate_nothing(void** pointer) {
  if (!pointer) return note(cudaErrorInvalidValue);
  *pointer = nullptr;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return size ? forward(cuMemAlloc, on_device(pointer), size) : allocate_nothing(pointer);
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return size ? forward(cuMemAllocAsync, on_device(pointer), size, stream)
              : allocate_nothing(pointer);
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return size ? forward(cuMemAllocManaged, on_device(pointer), size, flags)
              : allocate_nothing(pointer);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return forward(cuMemAllocPitch, on_device(pointer), pitch, width, height, 4);
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return size ? forward(cuMemHostAlloc, pointer, size, flags) : allocate_nothing(pointer);
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

cudaError_t cudaFree(void* pointer) { return forward(cuMemFree, on_device(pointer)); }

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return forward(cuMemFreeAsync, on_device(pointer), stream);
}

cudaError_t cudaFreeHost(void* pointer) { return forward(cuMemFreeHost, pointer); }

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return forward(cuMemHostRegister, pointer, size, flags);
}

cudaError_t cudaHostUnregister(void* pointer) { return forward(cuMemHostUnregister, pointer); }

cudaError_t cudaHostGetDevicePointer(void** result, void* pointer, unsigned flags) {
  return forward(cuMemHostGetDevicePointer, on_device(result), pointer, flags);
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return forward(cuMemGetInfo, available, total);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* result, const void* pointer) {
  if (!result) return note(cudaErrorInvalidValue);
  int managed = 0;
  std::array asked = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                      CU_POINTER_ATTRIBUTE_IS_MANAGED};
  // NOLINTBEGIN(bugprone-multi-level-implicit-pointer-conversion)
  std::array<void*, asked.size()> answers = {&result->type, &result->device, &result->devicePointer,
                                             &result->hostPointer, &managed};
  // NOLINTEND(bugprone-multi-level-implicit-pointer-conversion)
  const cudaError_t error = forward(cuPointerGetAttributes, unsigned{asked.size()}, asked.data(),
                                    answers.data(), on_device(pointer));
  if (managed) result->type = cudaMemoryTypeManaged;
  return error;
}

// Hints, which change no result.
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return cudaSuccess;
}
cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind,
                            cudaStream_t stream) {
  return forward(cuMemcpyAsync, on_device(to), on_device(from), size, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, size, kind, nullptr);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind, cudaStream_t stream) {
  if (width > to_pitch || width > from_pitch) return note(cudaErrorInvalidPitchValue);
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = on_device(from),
                           .srcPitch = from_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = on_device(to),
                           .dstPitch = to_pitch,
                           .WidthInBytes = width,
                           .Height = height};
  return forward(cuMemcpy2DAsync, &copy, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return forward(cuMemsetD8Async, on_device(to), value, size, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return cudaMemsetAsync(to, value, size, nullptr);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return forward(cuMemsetD2D8, on_device(to), pitch, value, width, height);
}
