#include "device_runners/cuda/runner.h"

#include <algorithm>
#include <utility>

#include <cuda.h>

#include "device_runners/cuda/capabilities.h"
#include "device_runners/cuda/compiler.h"
#include "device_runners/library.h"

namespace coopref {
namespace {

struct Driver {
  Library library{"libcuda.so.1"};
  COOPREF_IMPORT(cuInit);
  COOPREF_IMPORT(cuGetErrorName);
  COOPREF_IMPORT(cuDriverGetVersion);
  COOPREF_IMPORT(cuDeviceGetCount);
  COOPREF_IMPORT(cuDeviceGet);
  COOPREF_IMPORT(cuDeviceGetName);
  COOPREF_IMPORT(cuDeviceGetAttribute);
  COOPREF_IMPORT(cuDevicePrimaryCtxRetain);
  COOPREF_IMPORT(cuCtxSetCurrent);
  COOPREF_IMPORT(cuModuleLoadData);
  COOPREF_IMPORT(cuModuleUnload);
  COOPREF_IMPORT(cuModuleGetFunction);
  COOPREF_IMPORT(cuMemAlloc);
  COOPREF_IMPORT(cuMemFree);
  COOPREF_IMPORT(cuMemcpyHtoD);
  COOPREF_IMPORT(cuMemcpyDtoH);
  COOPREF_IMPORT(cuLaunchKernel);

  void check(CUresult result) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = "an unknown CUDA error";
    cuGetErrorName(result, &name);
    throw Error(name);
  }
};

class CudaRunner : public Runner {
 public:
  explicit CudaRunner(std::uint32_t index) {
    int count = 0;
    if (const CUresult result = cu_.cuInit(0); result != CUDA_ERROR_NO_DEVICE) {
      cu_.check(result);
      cu_.check(cu_.cuDeviceGetCount(&count));
    }
    if (std::cmp_greater_equal(index, count)) {
      throw Unsupported(fmt::format("the number of CUDA devices is {}", count));
    }
    CUdevice device = 0;
    cu_.check(cu_.cuDeviceGet(&device, static_cast<int>(index)));
    describe(device, index);
    CUcontext context = nullptr;
    cu_.check(cu_.cuDevicePrimaryCtxRetain(&context, device));
    cu_.check(cu_.cuCtxSetCurrent(context));
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    kernel_ = kernel;
    if (module_) cu_.check(cu_.cuModuleUnload(std::exchange(module_, nullptr)));
    cu_.check(cu_.cuModuleLoadData(&module_,
                                   compile_cuda(kernel.source, info_.dialect.architecture).data()));
    cu_.check(cu_.cuModuleGetFunction(&function_, module_, kernel.entry_point.c_str()));
  }

  // The driver serves one process at a time, so a run makes as few calls as it can: all buffers
  // travel as one image, in memory that is kept.
  void run(Buffers& buffers) override {
    constexpr std::size_t alignment = 256;
    Bytes image;
    std::vector<CUdeviceptr> addresses;
    for (const Bytes& contents : buffers) {
      addresses.push_back(image.size());
      image.insert(image.end(), contents.begin(), contents.end());
      image.resize((image.size() / alignment + 1) * alignment);
    }
    addresses.push_back(image.size());  // of the scratch
    reserve(image.size() + kernel_.scratch_size);
    for (CUdeviceptr& address : addresses) address += memory_;
    cu_.check(cu_.cuMemcpyHtoD(memory_, image.data(), image.size()));
    std::vector<void*> parameters;
    parameters.reserve(kernel_.bindings.size() + 1);
    for (const Kernel::Binding& binding : kernel_.bindings)
      parameters.push_back(&addresses.at(binding.buffer));
    parameters.push_back(&addresses.back());
    const auto [x, y, z] = kernel_.workgroups;
    cu_.check(cu_.cuLaunchKernel(function_, x, y, z, kernel_.workgroup_size, 1, 1, 0, nullptr,
                                 parameters.data(), nullptr));
    // The copy waits for the kernel, and reports its errors.
    cu_.check(cu_.cuMemcpyDtoH(image.data(), memory_, image.size()));
    for (std::size_t i = 0; i < buffers.size(); ++i)
      std::copy_n(&image[addresses[i] - memory_], buffers[i].size(), buffers[i].begin());
  }

 private:
  void reserve(std::size_t size) {
    constexpr std::size_t least = 2 << 20;
    if (size <= capacity_ && memory_) return;
    if (memory_) cu_.check(cu_.cuMemFree(std::exchange(memory_, 0)));
    capacity_ = std::max(size, least);
    cu_.check(cu_.cuMemAlloc(&memory_, capacity_));
  }

  void describe(CUdevice device, std::uint32_t index) {
    std::array<char, 256> name{};
    int major = 0, minor = 0, driver = 0;
    cu_.check(cu_.cuDeviceGetName(name.data(), name.size(), device));
    cu_.check(
        cu_.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    cu_.check(
        cu_.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    cu_.check(cu_.cuDriverGetVersion(&driver));
    const NvrtcVersion nvrtc = nvrtc_version();
    info_.id = {Api::cuda, index};
    info_.name = name.data();
    info_.driver = fmt::format("CUDA {}.{} ({}), NVRTC {}.{}", driver / 1000, driver % 1000 / 10,
                               cu_.library.file_name(), nvrtc.major, nvrtc.minor);
    info_.dialect.architecture = 10 * major + minor;
    info_.capabilities = cuda_capabilities(info_.dialect.architecture);
  }

  Driver cu_;
  DeviceInfo info_;
  Kernel kernel_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  CUdeviceptr memory_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace

std::unique_ptr<Runner> open_cuda(std::uint32_t index) {
  return std::make_unique<CudaRunner>(index);
}

}  // namespace coopref
