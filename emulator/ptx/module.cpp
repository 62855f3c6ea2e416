#include "emulator/ptx/module.h"

#include "emulator/ptx/syntax/layout.h"
#include "emulator/ptx/syntax/parser.h"

namespace coopref::ptx {

struct Module::State {
  State(std::string its_text, std::string name)
      : text(std::move(its_text)), unit(syntax::parse(text, std::move(name))) {
    for (std::uint32_t i = 0; i < unit.functions.size(); ++i) {
      const syntax::Function& function = unit.functions[i];
      if (function.is_kernel && function.is_defined) entries.push_back(lay_out(unit, i).entry);
    }
    for (const std::uint32_t index : unit.globals) {
      const syntax::Variable& variable = unit.variables[index];
      globals.push_back({std::string(variable.name), variable.size, variable.alignment,
                         variable.space == Space::constant});
    }
  }

  const std::string text;
  const syntax::Unit unit;
  std::vector<Entry> entries;
  std::vector<Global> globals;
};

Module::Module(std::string text, std::string name)
    : state_(std::make_shared<State>(std::move(text), std::move(name))) {}

const Target& Module::target() const { return state_->unit.target; }
const std::vector<Entry>& Module::entries() const { return state_->entries; }
const std::vector<Global>& Module::globals() const { return state_->globals; }
const syntax::Unit& Module::unit() const { return state_->unit; }

const Entry& Module::entry(std::string_view name) const {
  std::vector<std::string_view> others;
  for (const Entry& each : entries()) {
    if (each.name == name) return each;
    others.push_back(each.name);
  }
  throw InvalidInput(fmt::format("{} has no kernel {:?}; its kernels are: {}", unit().name, name,
                                 fmt::join(others, ", ")));
}

void Module::initialize(std::size_t index, std::span<const std::uint64_t> addresses,
                        std::span<std::uint8_t> bytes) const {
  const syntax::Variable& variable = unit().variables[unit().globals.at(index)];
  if (bytes.size() < variable.size) {
    throw InvalidInput(fmt::format("{} needs {} bytes", variable.name, variable.size));
  }
  std::ranges::fill(bytes, 0);
  std::ranges::copy(variable.initial, bytes.begin());
  for (const auto& [offset, target, addend] : variable.relocations) {
    write_bits(&bytes[offset], 8, unit().address_of(target, addresses) + addend);
  }
}

}  // namespace coopref::ptx
