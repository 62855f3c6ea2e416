#include "emulator/spirv/assembly.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.hpp>

#include "coopref/error.h"

namespace coopref::spirv {

std::vector<std::uint32_t> assemble(const std::string& text, const std::string& file_name) {
  std::string complaint;
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t& at, const char* message) {
        if (complaint.empty())
          complaint = fmt::format("{}:{}: {}", file_name, at.line + 1, message);
      });
  std::vector<std::uint32_t> words;
  // So that a message names the same %12 as the text.
  if (!tools.Assemble(text, &words, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS))
    throw InvalidInput(complaint);
  constexpr std::string_view marker = "; Version: 1.";
  if (const std::size_t at = text.find(marker); at != text.npos) {
    const char minor = text[at + marker.size()];
    if (minor >= '0' && minor <= '9') words[1] = 0x10000 | (minor - '0') << 8;
  }
  return words;
}

}  // namespace coopref::spirv
