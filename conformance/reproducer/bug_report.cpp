#include "conformance/reproducer/bug_report.h"

#include <algorithm>

#include "conformance/markup.h"
#include "conformance/reproducer/reproducer.h"

namespace coopref {
namespace {

constexpr std::size_t most_rows = 8;

/// Text from a file or a driver, as one line in which nothing is markup.
std::string prose(std::string_view text) {
  std::string line;
  for (const char c : as_utf8(text)) {
    if (std::string_view("\\`*_[]<>|&#~$").find(c) != text.npos) line += '\\';
    line += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return line;
}

/// Any text as a block of code, whose fence nothing in it can close.
std::string fenced(std::string_view language, std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != text.npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, as_utf8(text),
                     text.ends_with('\n') ? "" : "\n");
}

std::string introduction(const CaseFile& file) {
  const std::string note = file.note.empty() ? "" : fmt::format("{}\n\n", prose(file.note));
  if (!file.result) return "# A case that no device has run\n\n" + note;
  const RecordedResult& result = *file.result;
  std::string text =
      fmt::format("# {} on {}\n\n{}- Device: {}\n- Driver: {}\n",
                  result.group.empty() ? std::string(name_of(result.verdict)) : prose(result.group),
                  prose(result.device), note, prose(result.device), prose(result.driver));
  if (result.kind) text += fmt::format("- Kind: {}\n", *result.kind);
  if (!result.clause.empty()) {
    text += fmt::format("- {}: {}\n", result.kind == FindingKind::gap ? "Nearest clause" : "Clause",
                        prose(result.clause));
  }
  return text + "\n";
}

/// The reproducer shows only what happened on a driver of its own API.
std::string how_to_see(const CaseFile& file, const std::filesystem::path& path, Api api) {
  const Toolchain& tools = file.test.program.toolchain;
  const bool has_host = api == Api::vulkan || tools.language == Language::glsl;
  // A driver need not fail on a module that the executor finds undefined.
  const bool shows_anywhere = file.result && api == Api::vulkan && tools != Toolchain{} &&
                              !file.result->signature.contains("phase:run") &&
                              file.result->compiler.empty();
  if (!file.result || (file.result->api == api && has_host) || shows_anywhere) {
    return fmt::format(
        "Run this beside the other files of this folder. It exits with 0 only if the outputs are "
        "right.\n\n{}",
        fenced("sh", reproducer_command(file.test, api)));
  }
  const RecordedResult& result = *file.result;
  std::vector<std::string> flags;
  if (is_emulated(result.api))
    flags = {"--profile", result.profile.empty() ? "none" : result.profile};
  if (!result.compiler.empty()) flags.insert(flags.end(), {"--compiler", result.compiler});
  return fenced("sh", replay_command(path, {result.api}, flags, true));
}

std::string table_of(const std::vector<Mismatch>& found) {
  std::string text = "| Buffer | Element | Expected | Actual |\n|---|---|---|---|\n";
  for (const Mismatch& each : std::span(found).first(std::min(most_rows, found.size()))) {
    text += fmt::format("| {} | {} {} | {} | {} |\n", each.array, each.type,
                        each.offset / size_of(each.type), describe(each.type, each.expected),
                        describe(each.type, each.actual));
  }
  if (found.size() > most_rows)
    text += fmt::format("\nThese are the first of {} elements that differ.\n", found.size());
  return text;
}

std::string what_happened(const CaseFile& file, const std::optional<Profile>& profile) {
  const RecordedResult& result = *file.result;
  if (result.outputs.empty()) {
    std::string text =
        "The shader is valid, and should compile and run. This happened instead:\n\n" +
        fenced("text", result.detail);
    if (result.backtrace.empty()) return text;
    return fmt::format("{}\nThe backtrace has the innermost frame first:\n\n{}", text,
                       fenced("text", fmt::to_string(fmt::join(result.backtrace, "\n"))));
  }
  const Expectation expected = expect(file.test, profile);
  const auto found = find_mismatches(file.test.program, expected, result.outputs);
  if (found.empty()) return "The outputs were as expected.\n";
  if (expected.portability.portable) {
    const bool is_wrong = std::ranges::count(found, Verdict::violation, &Mismatch::verdict) > 0;
    return fmt::format("{}\n\n{}",
                       is_wrong
                           ? "The expected values depend on no rounding and no order of summation."
                           : "The expected values are exact. The actual ones are within the "
                             "error that a device may have.",
                       table_of(found));
  }
  return fmt::format(
      "The expected values are those of coopref's profile {}. They depend on {}, which may be left "
      "to the device.\n\n{}",
      prose(profile->name), prose(expected.portability.subject), table_of(found));
}

}  // namespace

std::string bug_report(const CaseFile& file, const std::filesystem::path& path,
                       const std::optional<Profile>& profile, Api api) {
  std::string text =
      fmt::format("{}## To reproduce\n\n{}", introduction(file), how_to_see(file, path, api));
  if (file.result) text += "\n## Expected and actual\n\n" + what_happened(file, profile);
  const std::string source = own_source(file, api);
  if (file.test.program.toolchain.language == Language::slang)
    return fmt::format("{}\n## Shader\n\n{}", text, fenced("slang", source));
  return api == Api::cuda
             ? fmt::format("{}\n## Kernel\n\nIts helpers are in `reproducer.cu`.\n\n{}", text,
                           fenced("cuda", source))
             : fmt::format(
                   "{}\n## Shader\n\nUse the .spv file that was made from it, since "
                   "glslang drops some of the execution modes.\n\n{}",
                   text, fenced("glsl", source));
}

}  // namespace coopref
