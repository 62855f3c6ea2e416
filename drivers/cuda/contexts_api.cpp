// Contexts, and each thread's stack of them.
#include "drivers/cuda/gpu.h"

using namespace coopref::cuda;

namespace {

/// Plain data, since exit handlers call the driver after a thread's objects have been destroyed.
thread_local struct {
  std::array<CUcontext, 64> contexts;
  std::size_t depth;

  void push(CUcontext context) {
    require(depth < contexts.size(), CUDA_ERROR_OUT_OF_MEMORY);
    contexts[depth++] = context;
  }
  CUcontext top() const {
    require(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    return contexts[depth - 1];
  }
} stack;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Programs for CUDA 12 call these two.
CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return query([&](Gpu& gpu) {
    require(device == 0, CUDA_ERROR_INVALID_DEVICE);
    gpu.contexts.create(context, flags);
    stack.push(*context);
  });
}

CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam*, int, unsigned flags,
                        CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}
}
#pragma GCC visibility pop

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams*, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxDestroy(CUcontext context) {
  return query([&](Gpu& gpu) {
    require(context != gpu.primary_context, CUDA_ERROR_INVALID_CONTEXT);
    gpu.contexts.destroy(context);
    gpu.is_lost = false;
    if (stack.depth > 0 && stack.top() == context) --stack.depth;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return query([&](Gpu&) {
    require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    stack.push(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return query([&](Gpu&) {
    CUcontext top = stack.top();
    --stack.depth;
    if (context) *context = top;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return query([&](Gpu&) {
    if (stack.depth > 0) --stack.depth;
    if (context) stack.push(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return query([&](Gpu&) { out(context) = stack.depth > 0 ? stack.top() : nullptr; });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return query([&](Gpu&) {
    require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    out(device) = 0;
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return context ? cuDeviceGet(device, 0) : cuCtxGetDevice(device);
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return query([&](Gpu& gpu) { out(flags) = gpu.contexts[stack.top()].flags; });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return query([&](Gpu&) { out(id) = address_of(context ? context : stack.top()); });
}

CUresult cuCtxGetApiVersion(CUcontext, unsigned* version) {
  constexpr unsigned since_64_bit_pointers = 3020;
  return query([&](Gpu&) { out(version) = since_64_bit_pointers; });
}

CUresult cuCtxSynchronize() {
  return call([](Gpu&) { std::fflush(stdout); });
}

CUresult cuCtxSynchronize_v2(CUcontext) { return cuCtxSynchronize(); }

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return query([&](Gpu& gpu) {
    require(gpu.limits.contains(limit), CUDA_ERROR_UNSUPPORTED_LIMIT);
    out(value) = gpu.limits.at(limit);
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return query([&](Gpu& gpu) {
    require(gpu.limits.contains(limit), CUDA_ERROR_UNSUPPORTED_LIMIT);
    gpu.limits.at(limit) = value;
  });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache) { return CUDA_SUCCESS; }

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = 0;
  return CUDA_SUCCESS;
}
