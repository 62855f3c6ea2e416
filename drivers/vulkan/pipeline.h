// Shader modules and compute pipelines.
#pragma once

#include "drivers/common/watch.h"
#include "drivers/vulkan/enabled_features.h"
#include "emulator/spirv/pipeline.h"

namespace coopref::icd {

struct ShaderModule {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info)
      : words(info.pCode, info.pCode + info.codeSize / 4) {}

  std::vector<std::uint32_t> words;
  std::string name;
};

struct Pipeline {
  /// Throws Reported for a module that is not valid.
  Pipeline(const Device& device, const VkComputePipelineCreateInfo& info);

  const Dispatch settings;
  drivers::WatchedKernel kernel;
  std::optional<spirv::Module> module;
  std::optional<spirv::Pipeline> lowered;
  bool takes_addresses = false;

  // Programs name a pipeline after they make it, and make some that they never use. So these are
  // told when it is dispatched.
  std::exception_ptr not_lowered;
  std::vector<MissingFeature> missing_features;

 private:
  /// Tells whether the module is valid, or only tolerated.
  bool read_module(const std::vector<std::uint32_t>& words);
};

}  // namespace coopref::icd

COOPREF_HANDLE(ShaderModule);
COOPREF_HANDLE(Pipeline);
