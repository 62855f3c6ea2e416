#include "conformance/reproducer/reproducer.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "device_runners/cuda/compiler.h"
#include "device_runners/optimizer.h"
#include "device_runners/slang/compiler.h"
#include "device_runners/user_shader.h"
#include "emulator/program/listing.h"

namespace coopref {
namespace {

struct Template {
  std::string_view name, text;
};

constexpr Template templates[] = {
#include "reproducer_parts.inc"
};

std::string_view part(std::string_view name) {
  return std::ranges::find(templates, name, &Template::name)->text;
}

/// Text from a file or a driver, as a comment that nothing in it can end or extend.
std::string comment(const std::string& text) {
  std::string lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::ranges::replace_if(
        line, [](char c) { return c < ' ' || c > '~' || c == '\\' || c == '?'; }, '_');
    lines += "// " + line + "\n";
  }
  return lines;
}

std::string heading(const CaseFile& file, std::string_view how_to_build) {
  std::string text = file.note.empty() ? "" : file.note + "\n\n";
  if (const auto& result = file.result) {
    text += fmt::format("{} on {}, {}\n{}\n\n", result->verdict, result->device, result->driver,
                        result->detail);
  }
  return comment(
      fmt::format("{}{}\n    {}\n\nIt exits with 0 if the outputs are right, 1 if they are wrong, "
                  "and 2 if a call fails or the device lacks something.",
                  text, listing(file.test), how_to_build));
}

std::string hex_literal(const Bytes& bytes) {
  constexpr std::size_t line_bytes = 48;
  std::string text = bytes.empty() ? R"("")" : "";
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
    text += fmt::format(
        "\n     \"{:02x}\"",
        fmt::join(std::span(bytes).subspan(at, std::min(line_bytes, bytes.size() - at)), ""));
  }
  return text;
}

/// The elements that may be any NaN, or a zero of either sign, with their range of magnitudes.
std::string tolerances(const Memory& memory, bool portable) {
  std::string text;
  for (std::size_t at = 0; at < memory.size(); ++at) {
    const StoredTolerance* tolerance = memory.tolerance_at(at);
    if (!tolerance || (!tolerance->any_nan && !(tolerance->any_zero && portable))) continue;
    Bits low = 0, high = 0;
    if (tolerance->any_nan) {
      high = format_of(tolerance->type).sign_bit() - 1;
      for (low = from_double(tolerance->type, highest_value(tolerance->type));
           !std::isnan(to_double(tolerance->type, low));)
        ++low;
    }
    text += fmt::format("{{{}, {}, {:#x}, {:#x}}}, ", at, size_of(tolerance->type), low, high);
  }
  return text;
}

std::string buffer_table(const CaseFile& file, const Kernel& kernel, const Expectation& expected) {
  const std::size_t own = file.test.inputs.size();
  std::string rows;
  for (const auto& [set, binding, index, uniform] : kernel.bindings) {
    const Bytes& input = index < own ? file.test.inputs[index] : kernel.own_buffers[index - own];
    const bool written = index < own && expected.arrays[index].bytes() != input;
    rows += fmt::format(
        "    {{\"{}\", {},{},\n     {},\n     {{{}}}}},\n",
        index < own ? format_as(ArrayId{index}) : "constants", binding, hex_literal(input),
        written ? hex_literal(expected.arrays[index].bytes()) : "nullptr",
        index < own ? tolerances(expected.arrays[index], expected.portability.portable) : "");
  }
  return fmt::format("\n{}\nconst std::vector<Buffer> buffers = {{\n{}}};\n", part("buffers"),
                     rows);
}

std::string module_before_passes(const Toolchain& tools) {
  return tools.passes.empty() ? "shader.spv" : "before.spv";
}

std::vector<ReproducerFile> for_vulkan(const CaseFile& file, const Kernel& kernel,
                                       const std::string& buffers) {
  std::vector<Bits> constants;
  constants.reserve(kernel.specialization.size());
  for (const auto& [id, value] : kernel.specialization)
    constants.push_back(read_bits(value.data(), value.size()));
  std::vector<std::uint32_t> pushed;
  pushed.reserve(kernel.addresses.size());
  for (const Kernel::Address& address : kernel.addresses) pushed.push_back(address.target);
  const std::string launch = fmt::format(
      "const std::uint32_t workgroups = {}, subgroup_size = {};\n"
      "const std::vector<std::uint32_t> specialization = {{{}}};  // by constant_id\n"
      "const std::vector<std::uint32_t> pushed = {{{}}};  // bindings whose addresses are "
      "pushed\n\n",
      kernel.workgroups[0], kernel.subgroup_size, fmt::join(constants, ", "),
      fmt::join(pushed, ", "));
  const ReproducerFile host{
      "host.cpp", heading(file, reproducer_command(file.test, Api::vulkan) + " [DEVICE_NUMBER]") +
                      buffers + launch + std::string(part("vulkan_host"))};
  if (kernel.toolchain.language == Language::slang) return {{"shader.slang", kernel.source}, host};
  return {{"shader.comp", kernel.source},
          {module_before_passes(kernel.toolchain), spv_file_apart(kernel.source)},
          host};
}

std::vector<ReproducerFile> for_cuda(const CaseFile& file, const Kernel& kernel,
                                     const std::string& buffers) {
  if (kernel.toolchain.language == Language::slang) return {{"shader.slang", kernel.source}};
  const std::string launch = fmt::format(
      "const unsigned workgroups = {}, workgroup_size = {};\nconst std::size_t scratch_size = "
      "{};\nconst char ptxas_option[] = \"{}\";\n\n"
      "const char source[] = R\"kernel(\n{})kernel\";\n\n",
      kernel.workgroups[0], kernel.local_size[0], kernel.scratch_size,
      ptxas_option(kernel.toolchain.ptxas_level), kernel.source);
  return {{"reproducer.cu", heading(file, reproducer_command(file.test, Api::cuda)) + buffers +
                                launch + std::string(part("cuda_host"))}};
}

}  // namespace

std::string reproducer_command(const Case& test, Api api) {
  const Toolchain& tools = test.program.toolchain;
  if (api == Api::cuda) return "nvcc reproducer.cu -lnvrtc -lcuda -o reproducer && ./reproducer";
  // The compilers run in the reader's own builds, since one of them may be what fails.
  std::string command;
  if (tools.language == Language::slang) {
    command += fmt::format("slangc shader.slang {} -o {} &&\n", fmt::join(slang_flags(api), " "),
                           module_before_passes(tools));
  }
  if (!tools.passes.empty()) {
    command += fmt::format("spirv-opt --target-env=vulkan1.3 {} before.spv -o shader.spv &&\n",
                           fmt::join(flags_of(tools.passes), " "));
  }
  if (!command.empty()) command += "spirv-val --target-env vulkan1.3 shader.spv &&\n";
  return command + "c++ -std=c++17 host.cpp -lvulkan -o host && ./host shader.spv";
}

std::vector<ReproducerFile> make_reproducer(const CaseFile& file,
                                            const std::optional<Profile>& profile, Api api) {
  const Kernel kernel = lower(file, api);
  const std::string buffers = buffer_table(file, kernel, expect(file.test, profile));
  return (api == Api::cuda ? for_cuda : for_vulkan)(file, kernel, buffers);
}

}  // namespace coopref
