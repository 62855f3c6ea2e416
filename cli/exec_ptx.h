// `coopref exec` of a PTX kernel: its arguments, its run, and the same on a CUDA device.
#pragma once

#include "cli/exec_buffers.h"
#include "device_runners/device.h"
#include "emulator/direct/loaded_kernel.h"

namespace coopref::cli {

struct PtxFlags {
  std::vector<std::string> arguments, addresses;
  std::optional<std::string> cluster;
  std::optional<std::uint32_t> shared_bytes;

  bool any() const { return !arguments.empty() || !addresses.empty() || cluster || shared_bytes; }
};

bool is_ptx_file(const std::filesystem::path& path);

class PtxExecution {
 public:
  /// The dispatch must outlive it.
  PtxExecution(const std::string& path, const PtxFlags& flags, const Dispatch& dispatch,
               const Profile& profile);

  DispatchResult run();
  Outcome run_on(Device& device) const;

 private:
  ptx::LoadedKernel::Addresses place_buffers(const std::vector<std::string>& given) const;
  std::uint32_t find_buffer(const std::string& name) const;
  void set_argument(const ptx::Parameter& parameter, const std::string& text);
  void set_address(const ptx::Parameter& parameter, const std::string& text);

  const Dispatch& dispatch_;
  bool needs_own_addresses_;  // which a device cannot give
  Kernel kernel_;             // whose push constants are the parameters
  ptx::Module module_;
  ptx::LoadedKernel::Addresses addresses_;
  ptx::LoadedKernel loaded_;
};

}  // namespace coopref::cli
