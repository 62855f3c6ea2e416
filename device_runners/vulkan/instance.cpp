#include "device_runners/vulkan/instance.h"

#include <type_traits>
#include <utility>

#include "device_runners/library.h"

namespace coopref::vulkan {

void check(VkResult result, const char* call) {
  if (result == VK_SUCCESS) return;
  if (result == VK_ERROR_DEVICE_LOST) throw Error(fmt::format("{}: the device was lost", call));
  throw Error(fmt::format("{} failed with VkResult {}", call, static_cast<int>(result)));
}

Instance::Instance(bool validate) {
  const auto get =
      Library("libvulkan.so.1")
          .symbol<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "coopref",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo create{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = validate,
                                    .ppEnabledLayerNames = &layer,
                                    .enabledExtensionCount = validate,
                                    .ppEnabledExtensionNames = &extension};
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(get(nullptr, "vkCreateInstance"))(
      &create, nullptr, &handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Unsupported("no Vulkan driver is installed");
  if (result == VK_ERROR_LAYER_NOT_PRESENT)
    throw Unsupported("the validation layer is not installed");
  check(result, "vkCreateInstance");
#define X(name) name = reinterpret_cast<PFN_vk##name>(get(handle, "vk" #name));
  COOPREF_VULKAN_FUNCTIONS(X)
#undef X
  if (!validate) return;

  const VkDebugUtilsMessengerCreateInfoEXT listen{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                            const VkDebugUtilsMessengerCallbackDataEXT* data,
                            void* user) -> VkBool32 {
        auto& self = *static_cast<Instance*>(user);
        const std::scoped_lock lock(self.mutex_);
        if (self.complaint_.empty()) self.complaint_ = data->pMessage;
        return VK_FALSE;
      },
      .pUserData = this};
  VkDebugUtilsMessengerEXT messenger{};
  check(CreateDebugUtilsMessengerEXT(handle, &listen, nullptr, &messenger),
        "vkCreateDebugUtilsMessengerEXT");
}

void Instance::check_validation() {
  const std::scoped_lock lock(mutex_);
  if (!complaint_.empty()) throw Error("validation layer: " + std::exchange(complaint_, {}));
}

}  // namespace coopref::vulkan
