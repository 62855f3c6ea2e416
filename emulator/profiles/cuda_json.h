// The key "cuda" of a profile: what its device tells a CUDA program.
#pragma once

#include <map>

#include "emulator/support/json.h"

namespace coopref {

struct CudaDevice {
  std::string name;
  std::uint64_t memory;  // in bytes
  /// By the names of cuDeviceGetAttribute without their prefix, which only the driver can check.
  std::map<std::string, int> attributes;
};

/// A profile gives null to drop the device of the one that it extends.
std::optional<CudaDevice> read_cuda_device(JsonReader& profile);

/// That of a built-in profile or a file. Throws Unsupported if it has none.
CudaDevice load_cuda_device(const std::string& profile);

}  // namespace coopref
