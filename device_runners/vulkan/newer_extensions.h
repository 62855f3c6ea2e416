// Two extensions that are newer than the packaged headers, declared as version 1.4.360 of the
// Vulkan registry has them. In this namespace they do not clash with later headers.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace coopref::vulkan {

/// How the registry numbers the structures of an extension.
constexpr VkStructureType structure_type(int extension, int offset) {
  return static_cast<VkStructureType>(1'000'000'000 + 1000 * (extension - 1) + offset);
}

// VK_EXT_cooperative_matrix_maintenance1

struct VkPhysicalDeviceCooperativeMatrixMaintenance1FeaturesEXT {
  VkStructureType sType = structure_type(660, 0);
  void* pNext = nullptr;
  VkBool32 cooperativeMatrixProperties2, cooperativeMatrixReductions, cooperativeMatrixConversions,
      cooperativeMatrixPerElementOperations, cooperativeMatrixGetCoordinate;
};

struct VkPhysicalDeviceCooperativeMatrixInfo2EXT {
  static constexpr VkFlags saturating_accumulation = 1;

  VkStructureType sType = structure_type(660, 1);
  const void* pNext = nullptr;
  VkScopeKHR scope;
  uint32_t invocations, subgroupSize;
  VkFlags flags;
};

struct VkCooperativeMatrixProperties2EXT {
  VkStructureType sType = structure_type(660, 2);
  void* pNext = nullptr;
  uint32_t MGranularity, NGranularity, KGranularity;
  VkComponentTypeKHR AType, BType, CType, ResultType;
};

using PFN_vkGetPhysicalDeviceCooperativeMatrixProperties2EXT =
    VkResult(VKAPI_PTR*)(VkPhysicalDevice, const VkPhysicalDeviceCooperativeMatrixInfo2EXT*,
                         uint32_t*, VkCooperativeMatrixProperties2EXT*);

// VK_NV_cooperative_matrix_decode_vector

struct VkPhysicalDeviceCooperativeMatrixDecodeVectorFeaturesNV {
  VkStructureType sType = structure_type(690, 0);
  void* pNext = nullptr;
  VkBool32 cooperativeMatrixDecodeVector;
};

}  // namespace coopref::vulkan
