#include "drivers/vulkan/pipeline.h"

#include <cstring>

#include "drivers/vulkan/device.h"
#include "emulator/spirv/validate.h"

namespace coopref::icd {
namespace {

ShaderValues constants_of(const VkSpecializationInfo& info) {
  ShaderValues constants;
  for (const auto& [id, offset, size] : std::span(info.pMapEntries, info.mapEntryCount)) {
    Bits bits = 0;
    std::memcpy(&bits, static_cast<const char*>(info.pData) + offset, std::min(size, sizeof bits));
    constants[std::to_string(id)] = fmt::format("{:#x}", bits);
  }
  return constants;
}

/// The stage overrides the pipeline, and that the device. The machine has one setting for all
/// buffers, and takes that of storage buffers.
bool is_robust(const Device& device, const VkComputePipelineCreateInfo& info) {
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
  const auto* own = extension_of<const VkPipelineRobustnessCreateInfo>(info.stage, type);
  if (!own) own = extension_of<const VkPipelineRobustnessCreateInfo>(info, type);
  if (!own || own->storageBuffers == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT)
    return device.enabled.contains("robustBufferAccess");
  return own->storageBuffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
}

Dispatch settings_of(const Device& device, const VkComputePipelineCreateInfo& info) {
  const VkPipelineShaderStageCreateInfo& stage = info.stage;
  const auto* required = extension_of<const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      stage, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  return {.constants =
              stage.pSpecializationInfo ? constants_of(*stage.pSpecializationInfo) : ShaderValues(),
          .entry_point = stage.pName,
          .subgroup_size = required ? required->requiredSubgroupSize : device.subgroup_size,
          .checks = drivers::Session::get().settings.checks,
          .robust = is_robust(device, info)};
}

/// Most entry points are called "main", so the FNV-1a hash of the module tells them apart.
std::string first_name_of(const VkPipelineShaderStageCreateInfo& stage) {
  if (!stage.module) throw Unsupported("a pipeline needs a VkShaderModule");
  if (!stage.module->name.empty()) return stage.module->name;
  std::uint32_t hash = 0x811C9DC5;
  for (const std::uint32_t word : stage.module->words) hash = (hash ^ word) * 0x01000193;
  return fmt::format("{}-{:08x}", stage.pName, hash);
}

/// FILE:LINE, or else the opcode and the instruction's number.
std::string place_in(const spirv::Module& module, simt::Site site) {
  const spirv::Instruction& in = module.instructions()[site];
  if (in.file == 0) return fmt::format("{}:{}", spirv::spelling(in.opcode), site + 1);
  return fmt::format("{}:{}", module.definition(in.file).text(0), in.line);
}

bool declares_addresses(const spirv::Instruction& in) {
  return in.opcode == spv::Op::OpCapability &&
         static_cast<spv::Capability>(in[0]) == spv::Capability::PhysicalStorageBufferAddresses;
}

}  // namespace

Pipeline::Pipeline(const Device& device, const VkComputePipelineCreateInfo& info)
    : settings(settings_of(device, info)),
      kernel(drivers::Session::get(), first_name_of(info.stage),
             [this](simt::Site site) { return place_in(*module, site); }) {
  try {
    const bool is_valid = read_module(info.stage.module->words);
    lowered.emplace(*module, device.profile, settings);
    takes_addresses = std::ranges::any_of(module->instructions(), declares_addresses);
    if (settings.checks) missing_features = find_missing_features(device, *lowered, is_valid);
  } catch (const InvalidInput& error) {
    drivers::Session::get().report(drivers::Severity::fatal, drivers::HostRule::invalid_module,
                                   kernel.name(), error.what());
    throw Reported{VK_ERROR_INITIALIZATION_FAILED};
  } catch (const Error&) {
    not_lowered = std::current_exception();
  }
}

bool Pipeline::read_module(const std::vector<std::uint32_t>& words) {
  using namespace drivers;
  try {
    module.emplace(words);
    return true;
  } catch (const spirv::NeedlessLayout& error) {
    // wgpu gives its shared arrays a stride.
    Session::get().report(Severity::warning, HostRule::needless_layout, kernel.name(),
                          error.what());
  } catch (const InvalidInput& error) {
    Session& session = Session::get();
    if (!session.suppressions.cover(name_of(HostRule::invalid_module), kernel.name())) {
      session.report(Severity::breach, HostRule::invalid_module, kernel.name(), error.what());
      throw Reported{VK_ERROR_INITIALIZATION_FAILED};
    }
  }
  module.emplace(words, spirv::Module::Validation::grammar);
  return false;
}

VkResult vkCreateShaderModule(VkDevice, const VkShaderModuleCreateInfo* info, Callbacks,
                              VkShaderModule* module) {
  return create(module, *info);
}

void vkDestroyShaderModule(VkDevice, VkShaderModule module, Callbacks) { delete module; }

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache, std::uint32_t count,
                                  const VkComputePipelineCreateInfo* infos, Callbacks,
                                  VkPipeline* pipelines) {
  std::fill_n(pipelines, count, nullptr);
  for (std::uint32_t i = 0; i < count; ++i) {
    warn_of_unknown_structures("vkCreateComputePipelines", infos[i].pNext);
    warn_of_unknown_structures("vkCreateComputePipelines", infos[i].stage.pNext);
    create(&pipelines[i], *device, infos[i]);
  }
  return VK_SUCCESS;
}

void vkDestroyPipeline(VkDevice, VkPipeline pipeline, Callbacks) { delete pipeline; }

}  // namespace coopref::icd
