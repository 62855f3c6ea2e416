// Errors, versions and entry points.
#include "drivers/cuda/runtime/runtime.h"

#include <cstring>
#include <utility>

#include "drivers/cuda/not_offered.h"

using namespace coopref::cudart;

namespace {

thread_local cudaError_t last_error = cudaSuccess;

}  // namespace

cudaError_t coopref::cudart::note(int result) {
  if (result != cudaSuccess) last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

CUresult coopref::cudart::enter() {
  CUcontext context = nullptr;
  const CUresult result = cuCtxGetCurrent(&context);
  if (result != CUDA_SUCCESS || context) return result;
  cuDevicePrimaryCtxRetain(&context, 0);
  return cuCtxSetCurrent(context);
}

int coopref::cuda::not_offered(const char* call) {
  CUuuid id;
  std::memcpy(&id, own_table_id, sizeof id);
  const void* table = nullptr;
  if (cuGetExportTable(&table, &id) != CUDA_SUCCESS) return note(cudaErrorNotSupported);
  return note((*static_cast<decltype(&not_offered) const*>(table))(call));
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorName(cudaError_t error) {
#define X(code) \
  if (error == (code)) return #code;
#include "errors.inc"
#undef X
  return error == cudaSuccess ? "cudaSuccess" : "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : cudaGetErrorName(error);
}

cudaError_t cudaDriverGetVersion(int* version) { return note(cuDriverGetVersion(version)); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return note(cuGetProcAddress(name, address, static_cast<int>(version), flags,
                               reinterpret_cast<CUdriverProcAddressQueryResult*>(status)));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  constexpr unsigned last_to_recommend_it = 12000;
  return cudaGetDriverEntryPointByVersion(name, address, last_to_recommend_it, flags, status);
}
