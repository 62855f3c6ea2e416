#include "emulator/ptx/syntax/unit.h"

namespace coopref::ptx::syntax {

std::string Instruction::spelling() const {
  return fmt::format("{}{}{}", mnemonic, modifiers.empty() ? "" : ".", fmt::join(modifiers, "."));
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

Bits Unit::address_of(std::uint32_t variable, std::span<const std::uint64_t> addresses) const {
  const std::size_t index = std::ranges::lower_bound(globals, variable) - globals.begin();
  if (index < std::min(globals.size(), addresses.size()) && globals[index] == variable) {
    return addresses[index];
  }
  throw InvalidInput(fmt::format("{}: {} has no global address", name, variables[variable].name));
}

std::string_view Unit::file(const SourceLine& source) const {
  for (const auto& [number, path] : files) {
    if (number == source.file && source.line != 0) return path;
  }
  return {};
}

std::string Unit::source_of(const Instruction& instruction) const {
  const auto line = [&](const SourceLine& source) {
    const std::string_view path = file(source);
    return fmt::format("{}:{}", path.substr(path.find_last_of("/\\") + 1), source.line);
  };
  if (file(instruction.source).empty()) return {};
  if (file(instruction.inlined_at).empty()) return line(instruction.source);
  return fmt::format("{}, inlined at {}", line(instruction.source), line(instruction.inlined_at));
}

std::string Unit::describe(std::uint32_t site) const {
  // Memory keeps the origins of undefined values from one launch to the next.
  if (site >= instructions.size()) return "an earlier kernel";
  const Instruction& instruction = instructions[site];
  // The first words tell instructions apart, and types and shapes only make the message long.
  std::string what(instruction.mnemonic);
  for (const std::string_view modifier : instruction.modifiers) {
    if (modifier == "sync" && (what == "bar" || what == "bar.warp")) what += ".sync";
    if (modifier == "sync" || modifier.find_first_of("0123456789") != modifier.npos) break;
    what += fmt::format(".{}", modifier);
  }
  const std::string in_text = fmt::format("{}:{}", name, instruction.ptx_line);
  const std::string source = source_of(instruction);
  if (source.empty()) return fmt::format("{} at {}", what, in_text);
  return fmt::format("{} at {} ({})", what, source, in_text);
}

}  // namespace coopref::ptx::syntax
