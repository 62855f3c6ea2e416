// Modules and their functions. With one context, a library is a module, and a kernel a function.
#include "drivers/cuda/gpu.h"
#include "drivers/cuda/image.h"
#include "emulator/support/files.h"

using namespace coopref::cuda;

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&](Gpu& gpu) {
    require(image != nullptr);
    gpu.modules.create(module, gpu, image_at(image));
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return call([&](Gpu& gpu) {
    require(path && std::filesystem::is_regular_file(path), CUDA_ERROR_FILE_NOT_FOUND);
    const std::string image = coopref::read_file(path);
    gpu.modules.create(module, gpu, coopref::Bytes(image.begin(), image.end()));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return query([&](Gpu& gpu) { gpu.modules.destroy(module); });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return query([&](Gpu&) { out(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&](Gpu& gpu) {
    require(name != nullptr);
    out(function) = gpu.modules[module].function(name);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* pointer, size_t* size, CUmodule module, const char* name) {
  return call([&](Gpu& gpu) {
    require(name != nullptr);
    const Heap::Block& block = gpu.modules[module].variable(name);
    if (pointer) *pointer = block.address;
    if (size) *size = block.memory.size();
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call([&](Gpu& gpu) { out(value) = gpu.functions[function].attribute(attribute); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call([&](Gpu& gpu) { gpu.functions[function].set_attribute(attribute, value); });
}

CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache) { return CUDA_SUCCESS; }

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return query([&](Gpu& gpu) { out(name) = gpu.functions[function].entry.name.c_str(); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return query([&](Gpu& gpu) {
    const auto& parameters = gpu.functions[function].entry.parameters;
    require(index < parameters.size());
    out(offset) = parameters[index].offset;
    if (size) *size = parameters[index].size;
  });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*, void**,
                               unsigned, CUlibraryOption*, void**, unsigned) {
  return cuModuleLoad(reinterpret_cast<CUmodule*>(library), path);
}

CUresult cuLibraryUnload(CUlibrary library) {
  return cuModuleUnload(reinterpret_cast<CUmodule>(library));
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return query([&](Gpu& gpu) { out(module) = reinterpret_cast<CUmodule>(&gpu.modules[library]); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return cuModuleGetFunction(reinterpret_cast<CUfunction*>(kernel),
                             reinterpret_cast<CUmodule>(library), name);
}

CUresult cuLibraryGetGlobal(CUdeviceptr* pointer, size_t* size, CUlibrary library,
                            const char* name) {
  return cuModuleGetGlobal(pointer, size, reinterpret_cast<CUmodule>(library), name);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return query(
      [&](Gpu& gpu) { out(function) = reinterpret_cast<CUfunction>(&gpu.functions[kernel]); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice) {
  return cuFuncGetAttribute(value, attribute, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice) {
  return cuFuncSetAttribute(reinterpret_cast<CUfunction>(kernel), attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel, CUfunc_cache, CUdevice) { return CUDA_SUCCESS; }

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return cuFuncGetParamInfo(reinterpret_cast<CUfunction>(kernel), index, offset, size);
}
