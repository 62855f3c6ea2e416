#include "emulator/spirv/validate.h"

#include <sstream>

#include <spirv-tools/libspirv.hpp>

#include "coopref/error.h"

namespace coopref::spirv {
namespace {

/// Throws the first complaint that the tools make, unless `check` returns true.
template <class Check>
void require_valid(Check check) {
  std::string complaint;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && complaint.empty()) complaint = message;
      });
  try {
    if (check(tools)) return;
  } catch (const std::logic_error& error) {
    // Some of its checks take an operand that an earlier check should have required.
    complaint = std::string("the validator gave up: ") + error.what();
  }

  std::string line = "invalid SPIR-V:";
  std::istringstream text(complaint);
  for (std::string word; text >> word;) line += ' ' + word;
  // The validator has no code for a rule but the identifier in its message.
  if (complaint.starts_with("[VUID-StandaloneSpirv-None-10684]")) throw NeedlessLayout(line);
  throw InvalidInput(line);
}

}  // namespace

void validate_spirv(std::span<const std::uint32_t> words, ScalarLayout scalar) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar.buffers);
  options.SetWorkgroupScalarBlockLayout(scalar.shared);
  require_valid([&](const spvtools::SpirvTools& tools) {
    return tools.Validate(words.data(), words.size(), options);
  });
}

void check_grammar(std::span<const std::uint32_t> words) {
  require_valid([&](const spvtools::SpirvTools& tools) {
    std::string text;
    return tools.Disassemble(words.data(), words.size(), &text, SPV_BINARY_TO_TEXT_OPTION_NONE);
  });
}

}  // namespace coopref::spirv
