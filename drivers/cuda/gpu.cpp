#include "drivers/cuda/gpu.h"

namespace coopref::cuda {
namespace {

/// Null if the environment describes none. It is never destroyed, since programs call the driver
/// from their exit handlers.
Gpu* the_gpu() {
  static Gpu* const gpu = []() -> Gpu* {
    try {
      try {
        return new Gpu;
      } catch (const Unsupported& error) {
        drivers::Session::get().unsupported(error.what());
      }
    } catch (const std::exception& error) {
      fmt::print(stderr, "coopref: {}\n", error.what());
    }
    return nullptr;
  }();
  return gpu;
}

}  // namespace

Gpu::Gpu() {
  contexts.create(&primary_context);
  // An H200's.
  limits = {{CU_LIMIT_STACK_SIZE, 1024},
            {CU_LIMIT_PRINTF_FIFO_SIZE, 8650752},
            {CU_LIMIT_MALLOC_HEAP_SIZE, 8388608},
            {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64},
            {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 11796480}};
}

Gpu::Stream Gpu::stream(CUstream handle) const {
  const bool is_default = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  return is_default ? Stream{} : streams[handle];
}

CUresult query(const Action& action) {
  static std::mutex mutex;
  Gpu* gpu = the_gpu();
  if (!gpu) return CUDA_ERROR_NO_DEVICE;
  const std::scoped_lock lock(mutex);
  try {
    action(*gpu);
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    if (!refusal.reason.empty()) fmt::print(stderr, "coopref: {}\n", refusal.reason);
    return refusal.code;
  } catch (const InvalidInput& error) {
    gpu->session.report(drivers::Severity::breach, drivers::HostRule::invalid_module, "",
                        error.what());
    return CUDA_ERROR_INVALID_PTX;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    gpu->session.unsupported(error.what());
    return CUDA_ERROR_NOT_SUPPORTED;
  }
}

CUresult call(const Action& action) {
  return query([&](Gpu& gpu) {
    require(!gpu.is_lost, CUDA_ERROR_LAUNCH_FAILED);
    action(gpu);
  });
}

}  // namespace coopref::cuda
