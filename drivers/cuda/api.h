// CUDA's driver API, whose functions this library defines, and how a call fails.
#pragma once

#include <cstdint>
#include <string>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

namespace coopref::cuda {

/// Thrown where a real driver returns an error too.
struct Refusal {
  CUresult code;
  std::string reason;  // printed, unless it is empty: programs provoke some errors on purpose
};

inline void require(bool condition, CUresult code = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Refusal{code};
}

/// Where a call must put its result.
template <class T>
T& out(T* result) {
  require(result != nullptr);
  return *result;
}

}  // namespace coopref::cuda
