#include "emulator/spirv/validate.h"

#include <sstream>

#include <spirv-tools/libspirv.hpp>

#include "coopref/error.h"

namespace coopref::spirv {

void validate_spirv(std::span<const std::uint32_t> words, ScalarLayout scalar) {
  std::string complaint;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && complaint.empty()) complaint = message;
      });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar.buffers);
  options.SetWorkgroupScalarBlockLayout(scalar.shared);
  try {
    if (tools.Validate(words.data(), words.size(), options)) return;
  } catch (const std::logic_error& error) {
    // Some of its checks take an operand that an earlier check should have required.
    complaint = std::string("the validator gave up: ") + error.what();
  }

  std::string line = "invalid SPIR-V:";
  std::istringstream text(complaint);
  for (std::string word; text >> word;) line += ' ' + word;
  throw InvalidInput(line);
}

}  // namespace coopref::spirv
