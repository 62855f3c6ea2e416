#include "emulator/ptx/syntax/scopes.h"

#include <charconv>
#include <ranges>

namespace coopref::ptx::syntax {
namespace {

/// The special registers of the ISA's chapter 10, by how their names start.
bool is_special_register(std::string_view name) {
  constexpr auto starts =
      name_list("%tid", "%ntid", "%laneid", "%warpid", "%nwarpid", "%ctaid", "%nctaid", "%smid",
                "%nsmid", "%gridid", "%is_explicit_cluster", "%cluster", "%nclusterid",
                "%lanemask_", "%clock", "%pm", "%envreg", "%globaltimer", "%reserved_smem",
                "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size", "%current_graph_exec");
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

}  // namespace

void Scopes::open(Function& function) {
  function_ = &function;
  open();
}

void Scopes::open() {
  constexpr std::size_t deepest = 64;
  if (scopes_.size() > deepest) lexer_.fail(fmt::format("braces nest over {} levels", deepest));
  scopes_.emplace_back();
}

void Scopes::close() {
  const Scope closed = std::move(scopes_.back());
  scopes_.pop_back();
  for (const auto& [name, awaited] : closed.awaited) {
    if (const auto defined = closed.labels.find(name); defined != closed.labels.end()) {
      for (const std::uint32_t label : awaited.labels) {
        function_->labels[label] = function_->labels[defined->second];
      }
      continue;
    }
    if (scopes_.size() == 1) {
      lexer_.fail(fmt::format("{} is not declared", name.substr(0, 256)), awaited.line);
    }
    auto& outer = scopes_.back().awaited.try_emplace(name, Awaited{{}, awaited.line}).first->second;
    outer.labels.insert(outer.labels.end(), awaited.labels.begin(), awaited.labels.end());
  }
  if (scopes_.size() == 1) function_ = nullptr;
}

void Scopes::declare(std::string_view name, Operand::Kind kind, std::uint32_t index) {
  if (!scopes_.back().names.try_emplace(name, kind, index).second) {
    lexer_.fail(fmt::format("{} is declared twice", name.substr(0, 256)));
  }
}

std::uint32_t Scopes::declare_function(std::string_view name, std::uint32_t index) {
  const auto [kind, found] =
      scopes_.front().names.try_emplace(name, Operand::Kind::function, index).first->second;
  if (kind != Operand::Kind::function) {
    lexer_.fail(fmt::format("{} is declared twice", name.substr(0, 256)));
  }
  return found;
}

std::uint32_t Scopes::new_register(std::uint32_t width) {
  function_->register_widths.push_back(width);
  return function_->register_widths.size() - 1;
}

void Scopes::declare_registers(std::string_view name, std::optional<std::uint32_t> count,
                               std::uint32_t width) {
  if (!count) return declare(name, Operand::Kind::reg, new_register(width));
  scopes_.back().numbered[name] = {*count, width};
}

Label& Scopes::define_label(std::string_view name) {
  if (!scopes_.back().labels.try_emplace(name, function_->labels.size()).second) {
    lexer_.fail(fmt::format("the label {} is defined twice", name.substr(0, 256)));
  }
  return function_->labels.emplace_back();
}

std::optional<Operand> Scopes::find(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t number = ~0U;
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), number);
  for (auto& scope : scopes_ | std::views::reverse) {
    if (const auto found = scope.names.find(name); found != scope.names.end()) {
      return Operand{found->second.first, false, found->second.second};
    }
    // Of the many registers that compilers declare, only those that are used take room.
    const auto found = scope.numbered.find(stem);
    if (found == scope.numbered.end() || number >= found->second.count) continue;
    const std::uint32_t index = new_register(found->second.width);
    scope.names.try_emplace(name, Operand::Kind::reg, index);
    return Operand{Operand::Kind::reg, false, index};
  }
  return std::nullopt;
}

Operand Scopes::resolve(std::string_view name, std::uint32_t line) {
  if (name == "_") return {Operand::Kind::sink};
  if (auto found = find(name)) return std::move(*found);
  const std::optional<Operand> whole = find(name.substr(0, name.find('.')));  // of %r1.b0
  if (is_special_register(name) || (whole && whole->kind == Operand::Kind::reg))
    return {.kind = Operand::Kind::special, .name = name};
  Awaited& awaited = scopes_.back().awaited.try_emplace(name, Awaited{{}, line}).first->second;
  if (awaited.labels.empty()) {
    awaited.labels.push_back(function_->labels.size());
    function_->labels.emplace_back();
  }
  return {Operand::Kind::label, false, awaited.labels.front()};
}

}  // namespace coopref::ptx::syntax
