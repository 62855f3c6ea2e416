#include "device_runners/cuda/runner.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <cuda.h>

#include "device_runners/cuda/capabilities.h"
#include "device_runners/cuda/compiler.h"
#include "device_runners/emulated_name.h"
#include "device_runners/library.h"
#include "device_runners/limit.h"
#include "emulator/ptx/tensor_map.h"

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
  COOPREF_IMPORT(cuDeviceTotalMem);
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

  std::string failure(CUresult result, const char* call) const {
    const char* name = nullptr;  // it stays so for a code that the driver does not know
    cuGetErrorName(result, &name);
    return name ? fmt::format("{} failed with {}", call, name)
                : fmt::format("{} failed with CUresult {}", call, static_cast<int>(result));
  }

  void check(CUresult result, const char* call) const {
    if (result != CUDA_SUCCESS) throw Error(failure(result, call));
  }

  /// The same for a call whose lack of memory says nothing about the kernel.
  void check_allocation(CUresult result, const char* call) const {
    if (result == CUDA_ERROR_OUT_OF_MEMORY) throw MachineFailure(failure(result, call));
    check(result, call);
  }
};

/// What only a user's kernel needs.
struct PtxCalls {
  const Library& library;
  COOPREF_IMPORT(cuFuncSetAttribute);
  COOPREF_IMPORT(cuLaunchKernelEx);
  COOPREF_IMPORT(cuTensorMapEncodeTiled);

  /// Turns a map in coopref's layout into one in the driver's.
  CUresult encode_map(std::uint8_t* bytes) const {
    ptx::TensorMap map;
    std::memcpy(&map, bytes, sizeof map);
    std::array<cuuint32_t, ptx::TensorMap::max_rank> element_strides{};
    std::ranges::copy(map.element_strides, element_strides.begin());
    CUtensorMap encoded{};
    const CUresult result = cuTensorMapEncodeTiled(
        &encoded, static_cast<CUtensorMapDataType>(map.element), map.rank,
        std::bit_cast<void*>(map.address), map.extents.data(), map.strides.data(), map.box.data(),
        element_strides.data(), static_cast<CUtensorMapInterleave>(map.interleave),
        static_cast<CUtensorMapSwizzle>(map.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
        static_cast<CUtensorMapFloatOOBfill>(map.fill));
    std::memcpy(bytes, &encoded, sizeof encoded);
    return result;
  }
};

class CudaRunner : public Runner {
 public:
  explicit CudaRunner(std::uint32_t index) {
    int count = 0;
    const CUresult started = cu_.cuInit(0);
    if (started == CUDA_ERROR_STUB_LIBRARY)
      throw Unsupported("libcuda.so.1 is the toolkit's stub, not a driver");
    if (started != CUDA_ERROR_NO_DEVICE) {
      cu_.check(started, "cuInit");
      cu_.check(cu_.cuDeviceGetCount(&count), "cuDeviceGetCount");
    }
    if (std::cmp_greater_equal(index, count)) {
      throw Unsupported(fmt::format("the number of CUDA devices is {}", count));
    }
    cu_.check(cu_.cuDeviceGet(&device_, static_cast<int>(index)), "cuDeviceGet");
    describe(index);
    read_limits();
    CUcontext context = nullptr;
    cu_.check(cu_.cuDevicePrimaryCtxRetain(&context, device_), "cuDevicePrimaryCtxRetain");
    cu_.check(cu_.cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }

  const DeviceInfo& info() const override { return info_; }

  void compile(const Kernel& kernel) override {
    require_launch(kernel);
    kernel_ = kernel;
    if (module_) cu_.check(cu_.cuModuleUnload(std::exchange(module_, nullptr)), "cuModuleUnload");
    const CudaOutput output = has_emulated_name(info_.name) ? CudaOutput::ptx : CudaOutput::cubin;
    const std::string image = kernel.ptx.text.empty()
                                  ? compile_cuda(kernel.source, info_.dialect.architecture, output,
                                                 kernel.toolchain.ptxas_level)
                                  : kernel.ptx.text;
    cu_.check_allocation(cu_.cuModuleLoadData(&module_, image.data()), "cuModuleLoadData");
    cu_.check_allocation(cu_.cuModuleGetFunction(&function_, module_, kernel.entry_point.c_str()),
                         "cuModuleGetFunction");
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
    cu_.check_allocation(cu_.cuMemcpyHtoD(memory_, image.data(), image.size()), "cuMemcpyHtoD");
    kernel_.ptx.text.empty() ? launch(addresses) : launch_ptx(addresses);
    // The copy waits for the kernel, and reports its errors.
    cu_.check_allocation(cu_.cuMemcpyDtoH(image.data(), memory_, image.size()), "the kernel");
    for (std::size_t i = 0; i < buffers.size(); ++i)
      std::copy_n(&image[addresses[i] - memory_], buffers[i].size(), buffers[i].begin());
  }

 private:
  // __launch_bounds__ keeps the registers within the limit, and Capabilities the shared memory.
  void require_launch(const Kernel& kernel) const {
    for (int axis = 0; axis < 3; ++axis) {
      require_within(kernel.workgroups[axis], fmt::format("blocks along {}", "XYZ"[axis]),
                     max_grid_[axis]);
    }
    const auto [x, y, z] = kernel.local_size;
    require_within(std::uint64_t{x} * y * z, "threads in a block", max_threads_);
    constexpr std::size_t max_parameter_bytes = 32764;  // NVRTC refuses more
    require_within((kernel.bindings.size() + 1) * sizeof(CUdeviceptr), "bytes of parameters",
                   max_parameter_bytes);
  }

  void launch(std::vector<CUdeviceptr>& addresses) {
    std::vector<void*> parameters;
    parameters.reserve(kernel_.bindings.size() + 1);
    for (const Kernel::Binding& binding : kernel_.bindings)
      parameters.push_back(&addresses.at(binding.buffer));
    parameters.push_back(&addresses.back());
    const auto &grid = kernel_.workgroups, &block = kernel_.local_size;
    const CUresult result =
        cu_.cuLaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0,
                           nullptr, parameters.data(), nullptr);
    // A launch sets aside the kernel's local memory for every thread that the GPU can hold.
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      throw Unsupported("the device has too little free memory for the kernel's local arrays");
    cu_.check(result, "cuLaunchKernel");
  }

  void launch_ptx(const std::vector<CUdeviceptr>& addresses) {
    const PtxCalls calls{cu_.library};
    const Kernel::Ptx& ptx = kernel_.ptx;
    Bytes bytes = kernel_.push_constants;
    for (const Kernel::Address& at : kernel_.addresses)
      write_bits(&bytes.at(at.offset), sizeof(Bits), addresses.at(at.target) + at.target_offset);
    for (const std::uint32_t offset : ptx.tensor_maps)
      cu_.check(calls.encode_map(&bytes.at(offset)), "cuTensorMapEncodeTiled");
    std::vector<void*> parameters;
    parameters.reserve(ptx.parameters.size());
    for (const std::uint32_t offset : ptx.parameters) parameters.push_back(bytes.data() + offset);

    cu_.check(calls.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       static_cast<int>(ptx.shared_bytes)),
              "cuFuncSetAttribute");
    CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {ptx.cluster[0], ptx.cluster[1], ptx.cluster[2]};
    const auto &grid = kernel_.workgroups, &block = kernel_.local_size;
    const CUlaunchConfig config{grid[0],  grid[1],          grid[2], block[0], block[1],
                                block[2], ptx.shared_bytes, nullptr, &cluster, ptx.cluster[0] != 0};
    cu_.check(calls.cuLaunchKernelEx(&config, function_, parameters.data(), nullptr),
              "cuLaunchKernelEx");
  }

  void reserve(std::size_t size) {
    constexpr std::size_t least = 2 << 20;
    if (size <= capacity_ && memory_) return;
    require_within(size, "bytes of buffers", total_memory_);
    if (memory_) cu_.check(cu_.cuMemFree(std::exchange(memory_, 0)), "cuMemFree");
    capacity_ = std::max(size, least);
    cu_.check_allocation(cu_.cuMemAlloc(&memory_, capacity_), "cuMemAlloc");
  }

  std::uint32_t attribute(CUdevice_attribute which) const {
    int value = 0;
    cu_.check(cu_.cuDeviceGetAttribute(&value, which, device_), "cuDeviceGetAttribute");
    return value;
  }

  void describe(std::uint32_t index) {
    std::array<char, 256> name{};
    cu_.check(cu_.cuDeviceGetName(name.data(), name.size(), device_), "cuDeviceGetName");
    int version = 0;
    cu_.check(cu_.cuDriverGetVersion(&version), "cuDriverGetVersion");
    const int major = version / 1000, minor = version % 1000 / 10;
    const NvrtcVersion nvrtc = nvrtc_version();
    const std::uint32_t architecture =
        10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
        attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    info_.id = {Api::cuda, index};
    info_.name = name.data();
    info_.driver = fmt::format("CUDA {}.{} ({}), NVRTC {}.{}", major, minor,
                               cu_.library.file().filename().string(), nvrtc.major, nvrtc.minor);
    info_.files = compiler_files();
    info_.files.push_back(cu_.library.file());
    info_.dialect.architecture = architecture;
    info_.capabilities = cuda_capabilities(architecture);
    // Either would make every case a crash.
    if (major < nvrtc.major) {
      throw Unsupported(
          fmt::format("the driver is for CUDA {}.{}, and cannot load what NVRTC {} makes", major,
                      minor, nvrtc.major));
    }
    if (!nvrtc_knows(architecture)) {
      throw Unsupported(
          fmt::format("NVRTC {}.{} does not know sm_{}", nvrtc.major, nvrtc.minor, architecture));
    }
  }

  void read_limits() {
    max_grid_ = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                 attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                 attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
    max_threads_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    cu_.check(cu_.cuDeviceTotalMem(&total_memory_, device_), "cuDeviceTotalMem");
  }

  Driver cu_;
  CUdevice device_ = 0;
  DeviceInfo info_;
  std::array<std::uint32_t, 3> max_grid_{};
  std::uint32_t max_threads_ = 0;
  std::size_t total_memory_ = 0;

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
