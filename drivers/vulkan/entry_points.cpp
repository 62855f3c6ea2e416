// How the loader finds the commands, and what keeps exceptions from reaching the program.
#include <map>

#include "drivers/common/session.h"
#include "drivers/vulkan/api.h"

namespace coopref::icd {
namespace {

/// These succeed without a definition, as does each vkDestroy.
constexpr std::string_view idle_commands[] = {"vkBindImageMemory",
                                              "vkBindImageMemory2",
                                              "vkCmdInsertDebugUtilsLabelEXT",
                                              "vkCmdSetDeviceMask",
                                              "vkEndCommandBuffer",
                                              "vkFlushMappedMemoryRanges",
                                              "vkInvalidateMappedMemoryRanges",
                                              "vkMergePipelineCaches",
                                              "vkQueueBeginDebugUtilsLabelEXT",
                                              "vkQueueEndDebugUtilsLabelEXT",
                                              "vkQueueInsertDebugUtilsLabelEXT",
                                              "vkSetDebugUtilsObjectTagEXT",
                                              "vkTrimCommandPool",
                                              "vkUnmapMemory"};

/// The loader does these itself where a driver does not.
constexpr std::string_view loader_commands[] = {"vkCreateDebugUtilsMessengerEXT",
                                                "vkDestroyDebugUtilsMessengerEXT",
                                                "vkDestroySurfaceKHR",
                                                "vkEnumerateDeviceLayerProperties",
                                                "vkEnumerateInstanceLayerProperties",
                                                "vkSubmitDebugUtilsMessageEXT"};

/// Reports the exception in flight, and gives its result.
VkResult result_of_failure(std::string_view command) {
  // The program may have another way, so this is no finding.
  const auto print = [&](const char* message) {
    fmt::print(stderr, "coopref: {} fails: {}\n", command, message);
  };
  try {
    throw;
  } catch (const Reported& failure) {
    return failure.result;
  } catch (const Failure& failure) {
    print(failure.what());
    return failure.result;
  } catch (const Unsupported& lack) {
    drivers::Session::get().unsupported(fmt::format("{}: {}", command, lack.what()));
    return VK_ERROR_FEATURE_NOT_PRESENT;
  } catch (const std::bad_alloc&) {
    print("the host's memory ran out");
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    print(error.what());
    return VK_ERROR_INITIALIZATION_FAILED;
  }
}

void require_idle(std::string_view command) {
  if (command.starts_with("vkDestroy") || std::ranges::count(idle_commands, command) > 0) return;
  throw Unsupported("the driver lacks this command, since it only computes on buffers");
}

enum class Level : std::uint8_t { instance, physical_device, device };

struct EntryPoint {
  Level level;
  PFN_vkVoidFunction function;
};

/// `Name` is a lambda that gives the command's name, and so differs for each command.
template <class Name, class Result, class... Parameters>
PFN_vkVoidFunction guarded(Name, Result (*defined)(Parameters...)) {
  static Result (*definition)(Parameters...);
  definition = defined;
  return reinterpret_cast<PFN_vkVoidFunction>(+[](Parameters... arguments) -> Result {
    try {
      if (definition) return definition(arguments...);
      require_idle(Name()());
    } catch (...) {
      const VkResult result = result_of_failure(Name()());
      if constexpr (std::is_same_v<Result, VkResult>) return result;
    }
    return Result();
  });
}

using EntryPoints = std::map<std::string_view, EntryPoint>;

const EntryPoints* make_entry_points() {
  auto* all = new EntryPoints{
#define COMMAND(name, level) {#name, {Level::level, guarded([] { return #name; }, name)}},
#define ALIAS(name, original)
#include "commands.inc"
#undef COMMAND
#undef ALIAS
  };
#define COMMAND(name, level)
#define ALIAS(name, original) all->emplace(#name, all->at(#original));
#include "commands.inc"
#undef COMMAND
#undef ALIAS
  for (const std::string_view name : loader_commands) all->erase(name);
  return all;
}

PFN_vkVoidFunction find_entry_point(const char* name, std::optional<Level> level) {
  // It is never freed, since programs make calls while they exit.
  static const EntryPoints* const all = make_entry_points();
  const auto found = all->find(name);
  if (found == all->end() || (level && found->second.level != level)) return nullptr;
  return found->second.function;
}

}  // namespace

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance, const char* name) {
  return find_entry_point(name, std::nullopt);
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice, const char* name) {
  return find_entry_point(name, Level::device);
}

}  // namespace coopref::icd

#pragma GCC visibility push(default)
extern "C" {

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version);
PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name);
PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance, const char* name);

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
  *version = std::min(*version, 5U);
  return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return coopref::icd::vkGetInstanceProcAddr(instance, name);
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance, const char* name) {
  return coopref::icd::find_entry_point(name, coopref::icd::Level::physical_device);
}
}
#pragma GCC visibility pop
