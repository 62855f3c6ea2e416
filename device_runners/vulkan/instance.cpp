#include "device_runners/vulkan/instance.h"

#include <type_traits>
#include <utility>

#include "device_runners/library.h"
#include "device_runners/runner.h"

namespace coopref::vulkan {
namespace {

std::string failure(VkResult result, const char* call) {
  switch (result) {
    case VK_ERROR_DEVICE_LOST:
      return fmt::format("{}: the device was lost", call);
#define NAMED(code) \
  case code:        \
    return fmt::format("{} failed with " #code, call)
      NAMED(VK_INCOMPLETE);
      NAMED(VK_ERROR_OUT_OF_HOST_MEMORY);
      NAMED(VK_ERROR_OUT_OF_DEVICE_MEMORY);
      NAMED(VK_ERROR_INITIALIZATION_FAILED);
      NAMED(VK_ERROR_MEMORY_MAP_FAILED);
      NAMED(VK_ERROR_EXTENSION_NOT_PRESENT);
      NAMED(VK_ERROR_FEATURE_NOT_PRESENT);
      NAMED(VK_ERROR_TOO_MANY_OBJECTS);
      NAMED(VK_ERROR_UNKNOWN);
#undef NAMED
    default:
      return fmt::format("{} failed with VkResult {}", call, static_cast<int>(result));
  }
}

VkLayerSettingEXT layer_switch(const char* layer, const char* name, const VkBool32& value) {
  return {layer, name, VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &value};
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) throw Error(failure(result, call));
}

void check_allocation(VkResult result, const char* call) {
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == VK_ERROR_MEMORY_MAP_FAILED)
    throw MachineFailure(failure(result, call));
  check(result, call);
}

Instance::Instance(bool validate) {
  const auto get =
      Library("libvulkan.so.1")
          .symbol<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "coopref",
                                      .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo create{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};

  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_EXT_LAYER_SETTINGS_EXTENSION_NAME};
  const VkDebugUtilsMessengerCreateInfoEXT listen{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                            const VkDebugUtilsMessengerCallbackDataEXT* data,
                            void* user) -> VkBool32 {
        const std::string_view id = data->pMessageIdName ? data->pMessageIdName : "";
        // The runner never makes that call, so this is about the loader or another layer.
        if (id == "WARNING-vkGetDeviceProcAddr-device") return VK_FALSE;
        auto& self = *static_cast<Instance*>(user);
        const std::scoped_lock lock(self.mutex_);
        if (self.complaint_.empty()) self.complaint_ = fmt::format("{}: {}", id, data->pMessage);
        return VK_FALSE;
      },
      .pUserData = this};
  // By default the layer ignores hazards, and passes over shaders that a file of its own lists.
  const VkBool32 on = VK_TRUE, off = VK_FALSE;
  const VkLayerSettingEXT switches[] = {
      layer_switch(layer, "validate_sync", on),
      layer_switch(layer, "syncval_shader_accesses_heuristic", on),
      layer_switch(layer, "check_shaders_caching", off)};
  const VkLayerSettingsCreateInfoEXT settings{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                              &listen, std::size(switches), switches};
  if (validate) {
    create.pNext = &settings;
    create.enabledLayerCount = 1;
    create.ppEnabledLayerNames = &layer;
    create.enabledExtensionCount = std::size(extensions);
    create.ppEnabledExtensionNames = extensions;
  }

  const auto create_instance =
      reinterpret_cast<PFN_vkCreateInstance>(get(nullptr, "vkCreateInstance"));
  VkResult result = create_instance(&create, nullptr, &handle);
  // A loader refuses extensions newer than itself. The layer reads its settings all the same.
  if (validate && result == VK_ERROR_EXTENSION_NOT_PRESENT) {
    create.enabledExtensionCount = 1;
    result = create_instance(&create, nullptr, &handle);
  }
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Unsupported("no Vulkan driver is installed");
  if (result == VK_ERROR_LAYER_NOT_PRESENT)
    throw Unsupported("the validation layer is not installed");
  check(result, "vkCreateInstance");
#define X(name) name = reinterpret_cast<PFN_vk##name>(get(handle, "vk" #name));
  COOPREF_VULKAN_FUNCTIONS(X)
#undef X
  if (!GetPhysicalDeviceProperties2 || !GetBufferDeviceAddress)
    throw Unsupported("the Vulkan loader is too old");
  if (!validate) return;

  VkDebugUtilsMessengerEXT messenger{};
  check(CreateDebugUtilsMessengerEXT(handle, &listen, nullptr, &messenger),
        "vkCreateDebugUtilsMessengerEXT");
}

void Instance::check_validation() {
  const std::scoped_lock lock(mutex_);
  if (!complaint_.empty()) throw Error("validation layer: " + std::exchange(complaint_, {}));
}

}  // namespace coopref::vulkan
