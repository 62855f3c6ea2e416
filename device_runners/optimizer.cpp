#include "device_runners/optimizer.h"

#include <algorithm>

#include <spirv-tools/optimizer.hpp>

namespace coopref {

std::vector<std::string> flags_of(std::span<const Pass> passes) {
  std::vector<std::string> flags;
  for (const Pass pass : passes) {
    // This pass refuses a module with unreachable blocks, and asks for the other first.
    if (name_of(pass) == "merge-return") flags.emplace_back("--eliminate-dead-branches");
    flags.push_back(fmt::format("--{}", pass));
  }
  return flags;
}

std::vector<std::uint32_t> optimized(std::span<const std::uint32_t> module,
                                     std::span<const Pass> passes) {
  std::vector<std::string> complaints;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR) complaints.emplace_back(message);
      });
  // Otherwise a pass could be blamed for failing on what an earlier one has broken.
  optimizer.SetValidateAfterAll(true);
  if (!optimizer.RegisterPassesFromFlags(flags_of(passes)))
    throw Unsupported(fmt::format("spirv-opt: {}", fmt::join(complaints, "; ")));
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);  // the caller has
  std::vector<std::uint32_t> words;
  if (optimizer.Run(module.data(), module.size(), &words, options)) return words;
  std::ranges::reverse(complaints);  // the last one names the pass
  throw Error(complaints.empty() ? "a pass failed, and gave no reason"
                                 : fmt::to_string(fmt::join(complaints, ": ")));
}

}  // namespace coopref
