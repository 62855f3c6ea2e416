// A profile's forms, as Vulkan lists them.
#pragma once

#include "drivers/vulkan/description.h"

namespace coopref::icd {

inline constexpr std::pair<Feature, const char*> matrix2_features[] = {
    {Feature::reductions, "cooperativeMatrixReductions"},
    {Feature::conversions, "cooperativeMatrixConversions"},
    {Feature::per_element_operations, "cooperativeMatrixPerElementOperations"},
    {Feature::tensor_addressing, "cooperativeMatrixTensorAddressing"},
    {Feature::block_loads, "cooperativeMatrixBlockLoads"}};

bool has_vulkan_types(const Form& form);

/// The profile, with only the forms that the device lists.
Profile listed_profile(const Description& device);

}  // namespace coopref::icd
