#include "drivers/cuda/device.h"

#include "emulator/profiles/cuda_json.h"

namespace coopref::cuda {

Device::Device(const std::string& profile) {
  static const std::map<std::string_view, CUdevice_attribute> known = {
#define X(name) {#name, CU_DEVICE_ATTRIBUTE_##name},
#include "attributes.inc"
#undef X
  };
  const CudaDevice device = load_cuda_device(profile);
  name = device.name + " (coopref)";
  memory = device.memory;
  for (const auto& [key, value] : device.attributes) {
    if (!known.contains(key))
      throw InvalidInput(fmt::format("{}: CUDA has no attribute {:?}", profile, key));
    attributes_[known.at(key)] = value;
  }
}

int Device::operator[](CUdevice_attribute attribute) const {
  require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  return attributes_[attribute];
}

std::uint32_t Device::architecture() const {
  return 10 * attributes_[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] +
         attributes_[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR];
}

}  // namespace coopref::cuda
