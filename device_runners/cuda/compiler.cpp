#include "device_runners/cuda/compiler.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <nvrtc.h>

#include "device_runners/library.h"
#include "device_runners/runner.h"

namespace coopref {
namespace {

struct Nvrtc {
  Library library{"libnvrtc.so.13"};
  COOPREF_IMPORT(nvrtcVersion);
  COOPREF_IMPORT(nvrtcGetErrorString);
  COOPREF_IMPORT(nvrtcGetNumSupportedArchs);
  COOPREF_IMPORT(nvrtcGetSupportedArchs);
  COOPREF_IMPORT(nvrtcCreateProgram);
  COOPREF_IMPORT(nvrtcDestroyProgram);
  COOPREF_IMPORT(nvrtcCompileProgram);
  COOPREF_IMPORT(nvrtcGetProgramLogSize);
  COOPREF_IMPORT(nvrtcGetProgramLog);
  COOPREF_IMPORT(nvrtcGetCUBINSize);
  COOPREF_IMPORT(nvrtcGetCUBIN);
  COOPREF_IMPORT(nvrtcGetPTXSize);
  COOPREF_IMPORT(nvrtcGetPTX);

  static const Nvrtc& get() {
    static const Nvrtc nvrtc;
    return nvrtc;
  }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) throw Error(nvrtcGetErrorString(result));
  }
};

/// The folder of <mma.h>, which should be that of NVRTC's own toolkit.
std::optional<std::filesystem::path> header_folder() {
  std::vector toolkits = {Nvrtc::get().library.file().parent_path().parent_path()};
  if (const char* home = std::getenv("CUDA_HOME")) toolkits.emplace_back(home);
  toolkits.emplace_back("/usr/local/cuda");
  for (const std::filesystem::path& toolkit : toolkits) {
    // NVIDIA's Python packages may have the first of these without the others.
    const auto is_there = [&](const char* header) {
      std::error_code ignored;
      return std::filesystem::exists(toolkit / "include" / header, ignored);
    };
    if (std::ranges::all_of(std::array{"mma.h", "crt/mma.h", "cuda_fp16.h"}, is_there))
      return toolkit / "include";
  }
  return std::nullopt;
}

}  // namespace

NvrtcVersion nvrtc_version() {
  const Nvrtc& nvrtc = Nvrtc::get();
  NvrtcVersion version;
  nvrtc.check(nvrtc.nvrtcVersion(&version.major, &version.minor));
  return version;
}

bool nvrtc_knows(std::uint32_t architecture) {
  const Nvrtc& nvrtc = Nvrtc::get();
  int count = 0;
  nvrtc.check(nvrtc.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  nvrtc.check(nvrtc.nvrtcGetSupportedArchs(known.data()));
  return std::ranges::count(known, static_cast<int>(architecture)) > 0;
}

std::vector<std::string> compiler_files() {
  const auto folder = header_folder();  // which loads NVRTC
  std::vector<std::string> files = libraries_with("nvrtcCompileProgram");
  if (folder) files.push_back(*folder / "crt/mma.h");
  return files;
}

std::string ptxas_option(std::optional<std::uint32_t> level) {
  return level ? fmt::format("--ptxas-options=-O{}", *level) : "";
}

std::string compile_cuda(const std::string& source, std::uint32_t architecture, CudaOutput output,
                         std::optional<std::uint32_t> ptxas_level) {
  const Nvrtc& nvrtc = Nvrtc::get();
  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.nvrtcDestroyProgram)> owner(
      &program, nvrtc.nvrtcDestroyProgram);
  // Only sm_90a has wgmma.
  const std::string target =
      fmt::format("-arch={}_{}{}", output == CudaOutput::ptx ? "compute" : "sm", architecture,
                  architecture == 90 ? "a" : "");
  std::vector options{target.c_str(), "-std=c++17", "-default-device", "-fmad=false", "-w"};
  const std::string level = ptxas_option(ptxas_level);
  if (!level.empty()) options.push_back(level.c_str());
  std::string headers;
  if (source.find("#include <") != source.npos) {
    const auto folder = header_folder();
    if (!folder)
      throw Unsupported(
          "CUDA's headers are neither beside NVRTC, nor in $CUDA_HOME or /usr/local/cuda");
    headers = "-I" + folder->string();
    options.push_back(headers.c_str());
  }
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    nvrtc.check(get_size(program, &size));
    std::string bytes(size, '\0');
    nvrtc.check(get(program, bytes.data()));
    return bytes;
  };
  const nvrtcResult result =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const std::string message =
        fmt::format("{}:\n{}", nvrtc.nvrtcGetErrorString(result),
                    fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).c_str());
    // It opens libnvrtc-builtins only now.
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) throw MachineFailure(message);
    throw Error(message);
  }
  if (output == CudaOutput::cubin) return fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
  const std::string text = fetch(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  return text.substr(0, text.find('\0'));
}

}  // namespace coopref
