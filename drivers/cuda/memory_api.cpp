// Allocations, copies and what a pointer points to.
#include <cstring>

#include "drivers/cuda/gpu.h"

using namespace coopref::cuda;
using Kind = Heap::Kind;

namespace {

CUresult fill_rows(CUdeviceptr to, size_t pitch, unsigned value, unsigned value_size, size_t width,
                   size_t height) {
  return call([&](Gpu& gpu) {
    for (size_t row = 0; row < height; ++row)
      gpu.heap.fill(to + row * pitch, value, value_size, width);
  });
}

/// Work is done at once, so a stream changes nothing but whether the call is valid.
template <class... Arguments>
CUresult in_stream(CUstream stream, CUresult (*work)(Arguments...),
                   std::type_identity_t<Arguments>... arguments) {
  const CUresult result = cuStreamQuery(stream);
  return result == CUDA_SUCCESS ? work(arguments...) : result;
}

/// A pointer that the driver does not know has zeros.
void describe_pointer(Gpu& gpu, CUpointer_attribute attribute, void* result, CUdeviceptr pointer) {
  const Heap::Block* block = gpu.heap.find(pointer);
  const auto give = [&](auto value) {
    require(result != nullptr);
    if (!block) value = {};
    std::memcpy(result, &value, sizeof value);
  };
  const Kind kind = block ? block->kind : Kind::device;
  const bool on_host = kind == Kind::pinned || kind == Kind::registered;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(address_of(gpu.primary_context));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give(pointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(on_host || kind == Kind::managed ? pointer : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return give(block ? block->number : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(int{kind == Kind::managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give(block ? block->address : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give(block ? block->memory.size() : 0);
    default:
      throw coopref::Unsupported(
          fmt::format("pointer attribute {} is not offered", static_cast<int>(attribute)));
  }
}

}  // namespace

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return call([&](Gpu& gpu) {
    if (available) *available = gpu.heap.available();
    if (total) *total = gpu.device.memory;
  });
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
  return call([&](Gpu& gpu) { out(pointer) = gpu.heap.allocate(Kind::device, size).address; });
}

CUresult cuMemAllocPitch(CUdeviceptr* pointer, size_t* pitch, size_t width, size_t height,
                         unsigned) {
  constexpr size_t alignment = 512;
  size_t size = 0;
  if (!pitch) return CUDA_ERROR_INVALID_VALUE;
  *pitch = (width + alignment - 1) / alignment * alignment;
  if (__builtin_mul_overflow(*pitch, height, &size)) return CUDA_ERROR_OUT_OF_MEMORY;
  return cuMemAlloc(pointer, size);
}

CUresult cuMemAllocManaged(CUdeviceptr* pointer, size_t size, unsigned) {
  return call([&](Gpu& gpu) { out(pointer) = gpu.heap.allocate(Kind::managed, size).address; });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  return call([&](Gpu& gpu) {
    if (pointer) gpu.heap.free(pointer, {Kind::device, Kind::managed});
  });
}

CUresult cuMemAllocHost(void** pointer, size_t size) {
  return call(
      [&](Gpu& gpu) { out(pointer) = gpu.heap.allocate(Kind::pinned, size).memory.data(); });
}

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned) {
  return cuMemAllocHost(pointer, size);
}

CUresult cuMemFreeHost(void* pointer) {
  return call([&](Gpu& gpu) {
    if (pointer) gpu.heap.free(address_of(pointer), {Kind::pinned});
  });
}

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned) {
  return call([&](Gpu& gpu) { gpu.heap.add_host_range(pointer, size); });
}

CUresult cuMemHostUnregister(void* pointer) {
  return call([&](Gpu& gpu) { gpu.heap.free(address_of(pointer), {Kind::registered}); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* pointer, unsigned) {
  return cuPointerGetAttribute(result, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address_of(pointer));
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr pointer) {
  return call([&](Gpu& gpu) {
    const Heap::Block* block = gpu.heap.find(pointer);
    require(block != nullptr, CUDA_ERROR_NOT_FOUND);
    if (start) *start = block->address;
    if (size) *size = block->memory.size();
  });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr pointer) {
  return query([&](Gpu& gpu) {
    require(gpu.heap.find(pointer) != nullptr);
    describe_pointer(gpu, attribute, result, pointer);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr pointer) {
  return query([&](Gpu& gpu) {
    require(attributes && results);
    for (unsigned i = 0; i < count; ++i) describe_pointer(gpu, attributes[i], results[i], pointer);
  });
}

// Hints, which change no result.
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUmemLocation) { return CUDA_SUCCESS; }
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream) {
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return call([&](Gpu& gpu) { gpu.heap.copy(to, from, size); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return cuMemcpy(to, address_of(from), size);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return cuMemcpy(address_of(to), from, size);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return cuMemcpy(to, from, size);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) {
  return call([&](Gpu& gpu) {
    require(copy != nullptr);
    const auto start = [](CUmemorytype type, const void* host, CUdeviceptr device) {
      require(type != CU_MEMORYTYPE_ARRAY);
      return type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
    };
    const auto to = start(copy->dstMemoryType, copy->dstHost, copy->dstDevice) + copy->dstXInBytes;
    const auto from =
        start(copy->srcMemoryType, copy->srcHost, copy->srcDevice) + copy->srcXInBytes;
    for (size_t row = 0; row < copy->Height; ++row) {
      gpu.heap.copy(to + (copy->dstY + row) * copy->dstPitch,
                    from + (copy->srcY + row) * copy->srcPitch, copy->WidthInBytes);
    }
  });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill_rows(to, 0, value, sizeof value, count, 1);
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill_rows(to, 0, value, sizeof value, count, 1);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill_rows(to, 0, value, sizeof value, count, 1);
}

CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                      size_t height) {
  return fill_rows(to, pitch, value, sizeof value, width, height);
}

CUresult cuMemAllocAsync(CUdeviceptr* pointer, size_t size, CUstream stream) {
  return in_stream(stream, cuMemAlloc, pointer, size);
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
  return in_stream(stream, cuMemFree, pointer);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return in_stream(stream, cuMemcpy, to, from, size);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return in_stream(stream, cuMemcpyHtoD, to, from, size);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return in_stream(stream, cuMemcpyDtoH, to, from, size);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return in_stream(stream, cuMemcpy, to, from, size);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return in_stream(stream, cuMemcpy2D, copy);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return in_stream(stream, cuMemsetD8, to, value, count);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return in_stream(stream, cuMemsetD16, to, value, count);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return in_stream(stream, cuMemsetD32, to, value, count);
}
