#include "device_runners/vulkan/float_controls.h"

#include <algorithm>

#include "emulator/spirv/glsl.h"
#include "emulator/spirv/module.h"

namespace coopref::vulkan {
namespace {

struct FloatControl {
  spv::ExecutionMode mode;
  spv::Capability capability;
  std::vector<std::uint32_t> Dialect::* widths;

  std::string line(std::uint32_t width) const {
    return fmt::format("spirv_execution_mode(capabilities = [{}], {}, {});  // {}",
                       fmt::underlying(capability), fmt::underlying(mode), width,
                       spv::ExecutionModeToString(mode));
  }
};

constexpr FloatControl float_controls[] = {
    {spv::ExecutionMode::DenormPreserve, spv::Capability::DenormPreserve,
     &Dialect::preserves_subnormals},
    {spv::ExecutionMode::SignedZeroInfNanPreserve, spv::Capability::SignedZeroInfNanPreserve,
     &Dialect::preserves_specials},
    {spv::ExecutionMode::RoundingModeRTE, spv::Capability::RoundingModeRTE,
     &Dialect::rounds_to_even}};

}  // namespace

Dialect dialect_with(const FloatControls& offered) {
  Dialect dialect;
  for (const FloatControl& control : float_controls) {
    for (const std::uint32_t width : {16U, 32U, 64U}) {
      if (offered.contains(fmt::format("{} {}", spv::ExecutionModeToString(control.mode), width)))
        (dialect.*control.widths).push_back(width);
    }
  }
  return dialect;
}

std::vector<std::string> float_control_lines(const Dialect& dialect) {
  std::vector<std::string> lines;
  bool repeats = false;
  for (const FloatControl& control : float_controls) {
    for (const std::uint32_t width : dialect.*control.widths) lines.push_back(control.line(width));
    repeats = repeats || (dialect.*control.widths).size() > 1;
  }
  if (repeats) {
    lines.emplace_back(
        "// glslang 16.6 keeps only the last width of each mode. coopref's SPIR-V has them all.");
  }
  return lines;
}

std::vector<std::string> float_control_instructions(const Dialect& dialect) {
  std::vector<std::string> lines;
  for (const FloatControl& control : float_controls) {
    for (const std::uint32_t width : dialect.*control.widths) {
      lines.push_back(fmt::format("OpCapability {0}; OpExecutionMode __entryPoint {0} {1};",
                                  spv::ExecutionModeToString(control.mode), width));
    }
  }
  return lines;
}

std::vector<std::uint32_t> compile_with_float_controls(const std::string& glsl, bool line_info) {
  std::vector<std::uint32_t> words = spirv::compile_glsl(glsl, {.line_info = line_info});
  constexpr std::size_t header_words = 5;
  constexpr std::uint32_t mode_with_width =
      4 << spv::WordCountShift | fmt::underlying(spv::Op::OpExecutionMode);

  // A mode that glslang has kept has the capability, and shows where the other widths belong.
  std::vector<std::array<std::uint32_t, 4>> kept;
  std::size_t end = 0;
  for (std::size_t at = header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
    if (words[at] != mode_with_width) continue;
    kept.push_back({words[at], words[at + 1], words[at + 2], words[at + 3]});
    end = at + 4;
  }
  for (const FloatControl& control : float_controls) {
    const auto same_mode = std::ranges::find(kept, fmt::underlying(control.mode),
                                             [](const auto& declared) { return declared[2]; });
    if (same_mode == kept.end()) continue;
    for (const std::uint32_t width : {16U, 32U, 64U}) {
      auto wanted = *same_mode;
      wanted[3] = width;
      if (glsl.find(control.line(width)) != glsl.npos && std::ranges::count(kept, wanted) == 0)
        words.insert(words.begin() + std::ptrdiff_t(end), wanted.begin(), wanted.end());
    }
  }
  return words;
}

}  // namespace coopref::vulkan
