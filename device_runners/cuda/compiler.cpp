#include "device_runners/cuda/compiler.h"

#include <array>
#include <memory>

#include <nvrtc.h>

#include "device_runners/library.h"

namespace coopref {
namespace {

struct Nvrtc {
  Library library{"libnvrtc.so.13"};
  COOPREF_IMPORT(nvrtcVersion);
  COOPREF_IMPORT(nvrtcGetErrorString);
  COOPREF_IMPORT(nvrtcCreateProgram);
  COOPREF_IMPORT(nvrtcDestroyProgram);
  COOPREF_IMPORT(nvrtcCompileProgram);
  COOPREF_IMPORT(nvrtcGetProgramLogSize);
  COOPREF_IMPORT(nvrtcGetProgramLog);
  COOPREF_IMPORT(nvrtcGetCUBINSize);
  COOPREF_IMPORT(nvrtcGetCUBIN);

  static const Nvrtc& get() {
    static const Nvrtc nvrtc;
    return nvrtc;
  }

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) throw Error(nvrtcGetErrorString(result));
  }
};

}  // namespace

NvrtcVersion nvrtc_version() {
  const Nvrtc& nvrtc = Nvrtc::get();
  NvrtcVersion version;
  nvrtc.check(nvrtc.nvrtcVersion(&version.major, &version.minor));
  return version;
}

std::string compile_cuda(const std::string& source, std::uint32_t architecture) {
  const Nvrtc& nvrtc = Nvrtc::get();
  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.nvrtcDestroyProgram)> owner(
      &program, nvrtc.nvrtcDestroyProgram);
  // Only sm_90a has wgmma.
  const std::string target =
      fmt::format("-arch=sm_{}{}", architecture, architecture == 90 ? "a" : "");
  const std::array options{target.c_str(), "-std=c++17", "-default-device", "-fmad=false", "-w"};
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    nvrtc.check(get_size(program, &size));
    std::string bytes(size, '\0');
    nvrtc.check(get(program, bytes.data()));
    return bytes;
  };
  if (nvrtc.nvrtcCompileProgram(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    throw Error(fmt::format("NVRTC: {:.1000}",
                            fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog).c_str()));
  }
  return fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
}

}  // namespace coopref
