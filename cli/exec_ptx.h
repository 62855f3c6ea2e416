// The flags of `coopref exec` that give a PTX kernel its arguments.
#pragma once

#include "cli/exec_buffers.h"
#include "device_runners/user_kernel.h"

namespace coopref::cli {

struct PtxFlags {
  std::vector<std::string> arguments, addresses;
  std::optional<std::string> cluster;
  std::optional<std::uint32_t> shared_bytes;

  bool any() const { return !arguments.empty() || !addresses.empty() || cluster || shared_bytes; }
};

bool is_ptx_file(const std::filesystem::path& path);

/// The dispatch must outlive it.
std::unique_ptr<UserKernel> load_ptx_kernel(const std::string& path, const PtxFlags& flags,
                                            const Dispatch& dispatch, const Profile& profile);

}  // namespace coopref::cli
