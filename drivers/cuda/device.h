// What the profile's GPU says about itself.
#pragma once

#include <array>

#include "drivers/cuda/api.h"

namespace coopref::cuda {

class Device {
 public:
  /// Throws InvalidInput, or Unsupported if the profile describes no CUDA device.
  explicit Device(const std::string& profile);

  /// What the profile leaves out is 0.
  int operator[](CUdevice_attribute attribute) const;
  /// The compute capability, as in 90.
  std::uint32_t architecture() const;

  std::string name;
  std::uint64_t memory;

 private:
  std::array<int, CU_DEVICE_ATTRIBUTE_MAX> attributes_{};
};

}  // namespace coopref::cuda
