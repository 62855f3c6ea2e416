// Entry points by name, and those that coopref lacks.
#include <cstring>
#include <filesystem>

#include <dlfcn.h>

#include "drivers/cuda/gpu.h"
#include "drivers/cuda/not_offered.h"

using namespace coopref::cuda;

int coopref::cuda::not_offered(const char* call) {
  return query([&](Gpu&) {
    throw Unsupported(fmt::format(
        "{} is not offered. Keep the program to the calls that docs/guides/cuda.md lists, or run "
        "its kernel with `coopref exec`",
        call));
  });
}

namespace {

std::string file_of(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) ? info.dli_fname : "";
}

/// What to do about a file that holds NVIDIA's runtime.
std::string_view cure_for(const std::string& file) {
  if (file.starts_with("libcudart")) {
    return "The program loaded it in place of coopref's. If the program's RPATH leads there, link "
           "with -Xlinker --enable-new-dtags";
  }
  return "If you build it, link it with nvcc -cudart shared, or with "
         "CMAKE_CUDA_RUNTIME_LIBRARY=Shared. NVIDIA's libraries, such as cuBLAS, cannot run";
}

/// Most versioned calls that coopref offers have had their `_v2` since CUDA 3.2, or kept their
/// parameters with it. These changed later.
std::string suffix_for(std::string_view name, int version) {
  if (name == "cuCtxCreate") return version >= 12050 ? "_v4" : version >= 11040 ? "_v3" : "_v2";
  if (name == "cuGetProcAddress") return version >= 12000 ? "_v2" : "";
  if (name == "cuCtxGetDevice" || name == "cuCtxSynchronize") return version >= 13000 ? "_v2" : "";
  if (name == "cuStreamGetCtx") return version >= 12050 ? "_v2" : "";
  return "_v2";
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t,
                          CUdriverProcAddressQueryResult* status) {
  static void* const self =
      dlopen(file_of(reinterpret_cast<void*>(file_of)).c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (!name || !address) return CUDA_ERROR_INVALID_VALUE;
  *address = dlsym(self, (name + suffix_for(name, version)).c_str());
  if (!*address && std::string_view(name).starts_with("cu")) *address = dlsym(self, name);
  if (status)
    *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

#undef cuGetProcAddress
extern "C"
    [[gnu::visibility("default")]] CUresult cuGetProcAddress(const char* name, void** address,
                                                             int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, address, version, flags, nullptr);
  return result == CUDA_SUCCESS && !*address ? CUDA_ERROR_NOT_FOUND : result;
}

CUresult cuGetExportTable(const void** table, const CUuuid* id) {
  if (!table || !id) return CUDA_ERROR_INVALID_VALUE;
  if (std::memcmp(id, own_table_id, sizeof *id) == 0) {
    static const auto own_table = &not_offered;
    *table = static_cast<const void*>(&own_table);
    return CUDA_SUCCESS;
  }
  // NVIDIA's compilers ask too, and do without.
  const std::string caller = file_of(__builtin_return_address(0));
  if (caller.find("libnvrtc") != caller.npos || caller.find("libnvJitLink") != caller.npos)
    return CUDA_ERROR_NOT_SUPPORTED;
  return query([&](Gpu&) {
    throw coopref::Unsupported(fmt::format(
        "{} holds NVIDIA's own runtime, which needs undocumented parts of the driver. {}", caller,
        cure_for(std::filesystem::path(caller).filename())));
  });
}
