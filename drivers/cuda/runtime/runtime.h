// CUDA's runtime API, which this library defines over the driver's.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

namespace coopref::cudart {

/// Keeps an error for cudaGetLastError. The two APIs give their errors the same numbers.
cudaError_t note(int result);

/// Makes the primary context current, unless the thread has one.
CUresult enter();

template <class... Parameters, class... Arguments>
cudaError_t forward(CUresult (*call)(Parameters...), Arguments... arguments) {
  const CUresult entered = enter();
  return note(entered == CUDA_SUCCESS ? call(arguments...) : entered);
}

inline CUdeviceptr on_device(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline CUdeviceptr* on_device(void** result) { return reinterpret_cast<CUdeviceptr*>(result); }

}  // namespace coopref::cudart
