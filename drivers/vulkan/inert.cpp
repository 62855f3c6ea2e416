// Objects that hold nothing, and answers that offer nothing. Programs that only compute still make
// an image or a sampler, and ask about formats and surfaces.
#include <atomic>

#include "drivers/vulkan/memory.h"

namespace coopref::icd {
namespace {

constexpr VkDeviceSize image_size = 256;

/// Layers tell objects apart by their handles.
template <class Handle>
VkResult create_inert(Handle* handle) {
  static std::atomic<std::uint64_t> count = 0;
  *handle = std::bit_cast<Handle>(++count);
  return VK_SUCCESS;
}

}  // namespace

VkResult vkCreateImage(VkDevice, const VkImageCreateInfo*, Callbacks, VkImage* image) {
  return create_inert(image);
}

VkResult vkCreateImageView(VkDevice, const VkImageViewCreateInfo*, Callbacks, VkImageView* view) {
  return create_inert(view);
}

VkResult vkCreateBufferView(VkDevice, const VkBufferViewCreateInfo*, Callbacks,
                            VkBufferView* view) {
  return create_inert(view);
}

VkResult vkCreateSampler(VkDevice, const VkSamplerCreateInfo*, Callbacks, VkSampler* sampler) {
  return create_inert(sampler);
}

VkResult vkCreatePipelineCache(VkDevice, const VkPipelineCacheCreateInfo*, Callbacks,
                               VkPipelineCache* cache) {
  return create_inert(cache);
}

void vkGetImageMemoryRequirements(VkDevice, VkImage, VkMemoryRequirements* needs) {
  *needs = requirements_for(image_size);
}

void vkGetImageMemoryRequirements2(VkDevice, const VkImageMemoryRequirementsInfo2*,
                                   VkMemoryRequirements2* needs) {
  put_requirements(*needs, image_size);
}

void vkGetDeviceImageMemoryRequirements(VkDevice, const VkDeviceImageMemoryRequirements*,
                                        VkMemoryRequirements2* needs) {
  put_requirements(*needs, image_size);
}

VkResult vkGetPipelineCacheData(VkDevice, VkPipelineCache, std::size_t* size, void*) {
  *size = 0;
  return VK_SUCCESS;
}

void vkGetPhysicalDeviceFormatProperties(VkPhysicalDevice, VkFormat, VkFormatProperties* features) {
  *features = {};
}

void vkGetPhysicalDeviceFormatProperties2(VkPhysicalDevice, VkFormat,
                                          VkFormatProperties2* features) {
  features->formatProperties = {};
  if (auto* more =
          extension_of<VkFormatProperties3>(*features, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3))
    *more = {more->sType, more->pNext};
}

VkResult vkGetPhysicalDeviceImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType,
                                                  VkImageTiling, VkImageUsageFlags,
                                                  VkImageCreateFlags, VkImageFormatProperties*) {
  return VK_ERROR_FORMAT_NOT_SUPPORTED;
}

VkResult vkGetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice,
                                                   const VkPhysicalDeviceImageFormatInfo2*,
                                                   VkImageFormatProperties2*) {
  return VK_ERROR_FORMAT_NOT_SUPPORTED;
}

void vkGetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType,
                                                    VkSampleCountFlagBits, VkImageUsageFlags,
                                                    VkImageTiling, std::uint32_t* count,
                                                    VkSparseImageFormatProperties*) {
  *count = 0;
}

void vkGetPhysicalDeviceSparseImageFormatProperties2(VkPhysicalDevice,
                                                     const VkPhysicalDeviceSparseImageFormatInfo2*,
                                                     std::uint32_t* count,
                                                     VkSparseImageFormatProperties2*) {
  *count = 0;
}

VkResult vkGetPhysicalDeviceToolProperties(VkPhysicalDevice, std::uint32_t* count,
                                           VkPhysicalDeviceToolProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice, std::uint32_t, VkSurfaceKHR,
                                              VkBool32* supported) {
  *supported = VK_FALSE;
  return VK_SUCCESS;
}

void vkGetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice,
                                                 const VkPhysicalDeviceExternalBufferInfo*,
                                                 VkExternalBufferProperties* properties) {
  properties->externalMemoryProperties = {};
}

void vkGetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice,
                                                const VkPhysicalDeviceExternalFenceInfo*,
                                                VkExternalFenceProperties* properties) {
  *properties = {properties->sType, properties->pNext};
}

void vkGetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice,
                                                    const VkPhysicalDeviceExternalSemaphoreInfo*,
                                                    VkExternalSemaphoreProperties* properties) {
  *properties = {properties->sType, properties->pNext};
}

}  // namespace coopref::icd
