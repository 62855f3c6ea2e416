#include "conformance/reduction/prune.h"

#include <algorithm>
#include <map>
#include <set>

#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

using Name = std::pair<char, std::uint32_t>;

template <char Prefix>
Name name(Id<Prefix> id) {
  return {Prefix, id.index};
}

/// Calls `visit(prefix, index)` with a reference to each index into a table that the statement
/// holds.
template <class Visit>
void for_each_name(Statement& statement, const Visit& visit) {
  const auto parts = parts_of(statement);
  const auto visit_all = [&](const auto& ids) {
    for (auto* id : ids) visit(id->prefix, id->index);
  };
  visit_all(parts.matrices);
  visit_all(parts.arrays);
  visit_all(parts.layouts);
  visit_all(parts.views);
  visit_all(parts.functions);
  visit_all(parts.vectors);
  for (Expr* expr : parts.expressions) {
    for_each_node(*expr, [&](Expr& node) {
      if (node.kind == Expr::Kind::length || node.kind == Expr::Kind::component)
        visit(MatrixId::prefix, node.index);
      if (node.kind == Expr::Kind::entry) visit(ArrayId::prefix, node.index);
    });
  }
}

/// What a statement assigns, unless that is a buffer, which the judge sees.
std::optional<Name> assigned(const Program& program, const Statement& statement) {
  if (const auto matrix = result_of(statement)) return name(*matrix);
  if (vector_defined_by(statement)) return name(*parts_of(statement).vectors.front());
  if (const auto* set = statement.as<op::SetComponent>()) return name(set->matrix);
  if (const auto* set = statement.as<op::SetLayout>()) return name(set->result);
  if (const auto* set = statement.as<op::SetView>()) return name(set->result);
  const auto array = target_of(statement);
  return array && program[*array].storage == Storage::shared ? std::optional(name(*array))
                                                             : std::nullopt;
}

void erase_dead(Block& block, const std::function<bool(const Statement&)>& is_live) {
  for (Statement& statement : block) {
    for (Block* inner : parts_of(statement).blocks) erase_dead(*inner, is_live);
  }
  std::erase_if(block, [&](const Statement& statement) {
    const auto blocks = parts_of(statement).blocks;
    return blocks.empty() ? !is_live(statement) : std::ranges::all_of(blocks, &Block::empty);
  });
}

void erase_dead_statements(Program& program) {
  std::set<Name> live;
  const auto is_live = [&](const Statement& statement) {
    const auto target = assigned(program, statement);
    return !target || live.contains(*target);
  };
  for (std::size_t known = SIZE_MAX; std::exchange(known, live.size()) != live.size();) {
    for (Statement* statement : all_statements(program.body)) {
      if (is_live(*statement))
        for_each_name(*statement,
                      [&](char prefix, std::uint32_t index) { live.emplace(prefix, index); });
    }
  }
  erase_dead(program.body, is_live);
}

}  // namespace

void prune(Case& test) {
  Program& program = test.program;
  erase_dead_statements(program);

  std::map<char, std::vector<std::uint32_t>> kept;  // the old index of each new one
  for (Statement* statement : all_statements(program.body)) {
    for_each_name(*statement, [&](char prefix, std::uint32_t& index) {
      std::vector<std::uint32_t>& old = kept[prefix];
      if (std::ranges::count(old, index) == 0) old.push_back(index);
      index = static_cast<std::uint32_t>(std::ranges::find(old, index) - old.begin());
    });
  }
  const auto keep = [&](char prefix, auto& table) {
    auto old = std::exchange(table, {});
    for (const std::uint32_t index : kept[prefix]) table.push_back(std::move(old[index]));
  };
  keep(ArrayId::prefix, program.arrays);
  keep(ArrayId::prefix, test.inputs);
  keep(MatrixId::prefix, program.matrices);
  keep(LayoutId::prefix, program.layouts);
  keep(ViewId::prefix, program.views);
  keep(FunctionId::prefix, program.functions);
}

}  // namespace coopref
