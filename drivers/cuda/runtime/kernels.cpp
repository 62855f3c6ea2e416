// The kernels and variables that nvcc's start-up code registers, and the calls that name them.
#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "drivers/cuda/runtime/runtime.h"

using namespace coopref::cudart;

namespace {

/// It is loaded at its first use: programs hold many that they never need, some without PTX.
struct Binary {
  const void* image;
  CUmodule module = nullptr;
};

/// Programs name a kernel or a variable by the address of its stand-in on the host.
struct Registry {
  struct Symbol {
    Binary* binary;
    const char* name;
  };

  /// It is never destroyed, since binaries are unregistered by exit handlers.
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void add(void** binary, const void* stand_in, const char* name) {
    const std::scoped_lock lock(mutex);
    symbols[stand_in] = {reinterpret_cast<Binary*>(binary), name};
  }

  /// Calls `look_up` with the symbol's module and name.
  template <class LookUp>
  cudaError_t find(const void* stand_in, cudaError_t unknown, LookUp look_up) {
    const std::scoped_lock lock(mutex);
    const auto found = symbols.find(stand_in);
    if (found == symbols.end()) return note(unknown);
    const auto [binary, name] = found->second;
    const cudaError_t error =
        binary->module ? cudaSuccess : forward(cuModuleLoadData, &binary->module, binary->image);
    return error == cudaSuccess ? note(look_up(binary->module, name)) : error;
  }

  std::mutex mutex;
  std::map<const void*, Symbol> symbols;
};

/// Calls `use` with the driver's handle of a kernel.
template <class Use>
cudaError_t with_function(const void* stand_in, Use use) {
  // Programs may pass a cudaKernel_t wherever they pass a stand-in.
  auto* function = static_cast<CUfunction>(const_cast<void*>(stand_in));
  if (const char* name = nullptr; cuFuncGetName(&name, function) != CUDA_SUCCESS) {
    const cudaError_t error = Registry::get().find(
        stand_in, cudaErrorInvalidDeviceFunction, [&](CUmodule module, const char* own) {
          return cuModuleGetFunction(&function, module, own);
        });
    if (error != cudaSuccess) return error;
  }
  return note(use(function));
}

cudaError_t find_variable(const void* stand_in, CUdeviceptr* address, size_t* size) {
  return Registry::get().find(stand_in, cudaErrorInvalidSymbol,
                              [&](CUmodule module, const char* name) {
                                return cuModuleGetGlobal(address, size, module, name);
                              });
}

/// The two APIs lay out their launch attributes alike.
CUlaunchConfig for_driver(const cudaLaunchConfig_t& config) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  const dim3 grid = config.gridDim, block = config.blockDim;
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(std::min<size_t>(config.dynamicSmemBytes, UINT32_MAX)),
          config.stream,
          reinterpret_cast<CUlaunchAttribute*>(config.attrs),
          config.numAttrs};
}

/// Those of `<<<...>>>`, which nest where an argument launches a kernel too.
thread_local std::array<cudaLaunchConfig_t, 16> configurations;
thread_local std::size_t configuration_count = 0;

}  // namespace

// The declarations of these are in crt/host_runtime.h and crt/device_functions.h, which only nvcc
// can include.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* image) { return reinterpret_cast<void**>(new Binary{image}); }

void __cudaRegisterFatBinaryEnd(void**) {}

char __cudaInitModule(void**) { return enter() == CUDA_SUCCESS ? 1 : 0; }

void __cudaUnregisterFatBinary(void** handle) {
  const auto* binary = reinterpret_cast<Binary*>(handle);
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.symbols, [&](const auto& each) { return each.second.binary == binary; });
  if (binary->module) cuModuleUnload(binary->module);
  delete binary;
}

void __cudaRegisterFunction(void** binary, const char* stand_in, char*, const char* name, int,
                            uint3*, uint3*, dim3*, dim3*, int*) {
  Registry::get().add(binary, stand_in, name);
}

void __cudaRegisterVar(void** binary, char* stand_in, char*, const char* name, int, size_t, int,
                       int) {
  Registry::get().add(binary, stand_in, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  if (configuration_count == configurations.size()) return note(cudaErrorInvalidConfiguration);
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  if (configuration_count == 0) return note(cudaErrorMissingConfiguration);
  const cudaLaunchConfig_t& top = configurations[--configuration_count];
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.gridDim, top.blockDim, top.dynamicSmemBytes, top.stream);
  return cudaSuccess;
}

// nvcc's code keeps this handle, and ignores the result. With the stand-in for a handle, any error
// comes from the launch.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stand_in) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stand_in));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** parameters,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, parameters, shared_bytes, stream);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** parameters) {
  if (!config) return note(cudaErrorInvalidValue);
  const CUlaunchConfig launch = for_driver(*config);
  return with_function(kernel, [&](CUfunction function) {
    return cuLaunchKernelEx(&launch, function, parameters, nullptr);
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** parameters,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, kernel, parameters);
}

cudaError_t cudaGetKernel(cudaKernel_t* result, const void* kernel) {
  return with_function(kernel, [&](CUfunction function) {
    return cuKernelGetFunction(reinterpret_cast<CUfunction*>(result),
                               reinterpret_cast<CUkernel>(function));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* result, const void* kernel) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(result), kernel);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return with_function(kernel, [&](CUfunction function) {
    return cuFuncSetAttribute(function, static_cast<CUfunction_attribute>(attribute), value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* result, const void* kernel) {
  if (!result) return note(cudaErrorInvalidValue);
  return with_function(kernel, [&](CUfunction function) {
    CUresult error = CUDA_SUCCESS;
    const auto get = [&](CUfunction_attribute attribute, auto& field) {
      int value = 0;
      error = cuFuncGetAttribute(&value, attribute, function);
      field = value;
    };
    get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, result->sharedSizeBytes);
    get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, result->constSizeBytes);
    get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, result->localSizeBytes);
    get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, result->maxThreadsPerBlock);
    get(CU_FUNC_ATTRIBUTE_NUM_REGS, result->numRegs);
    get(CU_FUNC_ATTRIBUTE_PTX_VERSION, result->ptxVersion);
    get(CU_FUNC_ATTRIBUTE_BINARY_VERSION, result->binaryVersion);
    get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA, result->cacheModeCA);
    get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, result->maxDynamicSharedSizeBytes);
    get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, result->preferredShmemCarveout);
    get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, result->clusterDimMustBeSet);
    get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, result->requiredClusterWidth);
    get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, result->requiredClusterHeight);
    get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, result->requiredClusterDepth);
    get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
        result->clusterSchedulingPolicyPreference);
    get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, result->nonPortableClusterSizeAllowed);
    return error;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return with_function(kernel, [&](CUfunction function) {
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                           const cudaLaunchConfig_t* config) {
  if (!config) return note(cudaErrorInvalidValue);
  const CUlaunchConfig launch = for_driver(*config);
  return with_function(kernel, [&](CUfunction function) {
    return cuOccupancyMaxActiveClusters(clusters, function, &launch);
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* variable) {
  return find_variable(variable, on_device(address), nullptr);
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* variable) {
  return find_variable(variable, nullptr, size);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* variable, const void* from, size_t size,
                                    size_t offset, cudaMemcpyKind, cudaStream_t stream) {
  CUdeviceptr to = 0;
  const cudaError_t error = find_variable(variable, &to, nullptr);
  return error ? error : forward(cuMemcpyAsync, to + offset, on_device(from), size, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* variable, size_t size, size_t offset,
                                      cudaMemcpyKind, cudaStream_t stream) {
  CUdeviceptr from = 0;
  const cudaError_t error = find_variable(variable, &from, nullptr);
  return error ? error : forward(cuMemcpyAsync, on_device(to), from + offset, size, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* variable, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(variable, from, size, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* variable, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, variable, size, offset, kind, nullptr);
}
