// A libcuda.so.1 to preload: a Hopper GPU whose kernels do nothing. The variable TAMPER may name a
// call and its result, as in cuInit=34, or give `version`, `major`, `limit` or `memory` another
// value.
#include <cstdlib>
#include <cstring>
#include <string>

#include <cuda.h>

namespace {

int setting(const std::string& name, int otherwise) {
  const std::string chosen = std::getenv("TAMPER");
  return chosen.starts_with(name + "=") ? std::stoi(chosen.substr(name.size() + 1)) : otherwise;
}

CUresult result(const char* call) { return static_cast<CUresult>(setting(call, CUDA_SUCCESS)); }

template <class T, class Value>
CUresult give(T* out, Value value) {
  *out = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned) { return result("cuInit"); }
CUresult cuGetErrorName(CUresult code, const char** name) {
  *name = code == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
          : code == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                               : nullptr;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
// NVRTC looks for the driver's cache through this.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDriverGetVersion(int* version) { return give(version, setting("version", 13000)); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int) { return give(device, 0); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "fake", size);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? setting("major", 9)
                     : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
                         ? 0
                         : setting("limit", 1024));
}
CUresult cuDeviceTotalMem(std::size_t* size, CUdevice) {
  return give(size, setting("memory", 1 << 30));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule*, const void*) { return CUDA_SUCCESS; }
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr*, std::size_t) { return result("cuMemAlloc"); }
CUresult cuMemFree(CUdeviceptr) { return CUDA_SUCCESS; }
CUresult cuMemcpyHtoD(CUdeviceptr, const void*, std::size_t) { return CUDA_SUCCESS; }
CUresult cuMemcpyDtoH(void*, CUdeviceptr, std::size_t) { return result("cuMemcpyDtoH"); }
CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream, void**, void**) {
  return result("cuLaunchKernel");
}
