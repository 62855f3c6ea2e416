// The features and extensions that a shader uses, against those that its program has enabled.
#pragma once

#include <string>
#include <vector>

#include "drivers/vulkan/api.h"
#include "emulator/spirv/pipeline.h"

namespace coopref::icd {

struct Device;

struct MissingFeature {
  std::string name, message;  // the name is empty if no feature would help
};

std::vector<MissingFeature> find_missing_features(const Device& device,
                                                  const spirv::Pipeline& pipeline, bool is_valid);

}  // namespace coopref::icd
