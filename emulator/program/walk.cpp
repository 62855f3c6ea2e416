#include "emulator/program/walk.h"

namespace coopref {
namespace {

template <bool Const, class Field>
void collect(BasicParts<Const>& parts, Field& field) {
  using T = std::remove_const_t<Field>;
  if constexpr (std::same_as<T, MatrixId>) {
    parts.matrices.push_back(&field);
  } else if constexpr (std::same_as<T, ArrayId>) {
    parts.arrays.push_back(&field);
  } else if constexpr (std::same_as<T, LayoutId>) {
    parts.layouts.push_back(&field);
  } else if constexpr (std::same_as<T, ViewId>) {
    parts.views.push_back(&field);
  } else if constexpr (std::same_as<T, FunctionId>) {
    parts.functions.push_back(&field);
  } else if constexpr (std::same_as<T, VectorId>) {
    parts.vectors.push_back(&field);
  } else if constexpr (std::same_as<T, Expr>) {
    parts.expressions.push_back(&field);
  } else if constexpr (std::same_as<T, Block>) {
    parts.blocks.push_back(&field);
  } else if constexpr (requires { field.has_value(); }) {
    if (field) collect(parts, *field);
  } else if constexpr (std::same_as<T, std::vector<Expr>> ||
                       std::same_as<T, std::vector<MatrixId>>) {
    for (auto& item : field) collect(parts, item);
  }
}

template <class S>
auto collect_parts(S& statement) {
  BasicParts<std::is_const_v<S>> parts;
  std::visit(
      [&](auto& operation) {
        std::apply([&](auto&... fields) { (collect(parts, fields), ...); }, operation.fields());
      },
      statement);
  return parts;
}

template <class B, class S>
void list_statements(B& block, std::vector<S*>& all) {
  for (S& statement : block) {
    all.push_back(&statement);
    if (auto* loop = statement.template as<op::Loop>()) list_statements(loop->body, all);
    if (auto* each = statement.template as<op::Invocations>()) list_statements(each->body, all);
    if (auto* branch = statement.template as<op::Branch>()) {
      list_statements(branch->then, all);
      list_statements(branch->otherwise, all);
    }
  }
}

template <class P, class Visit>
void visit_expressions(P& program, const Visit& visit) {
  for (auto& function : program.functions) for_each_node(function.body, visit);
  for (auto* statement : all_statements(program.body)) {
    for (auto* expr : parts_of(*statement).expressions) for_each_node(*expr, visit);
  }
}

}  // namespace

BasicParts<false> parts_of(Statement& statement) { return collect_parts(statement); }
BasicParts<true> parts_of(const Statement& statement) { return collect_parts(statement); }

std::vector<Statement*> all_statements(Block& block) {
  std::vector<Statement*> all;
  list_statements(block, all);
  return all;
}

std::vector<const Statement*> all_statements(const Block& block) {
  std::vector<const Statement*> all;
  list_statements(block, all);
  return all;
}

void for_each_expression(Program& program, const std::function<void(Expr&)>& visit) {
  visit_expressions(program, visit);
}

void for_each_expression(const Program& program, const std::function<void(const Expr&)>& visit) {
  visit_expressions(program, visit);
}

std::optional<MatrixId> result_of(const Statement& statement) {
  return std::visit(
      [](const auto& operation) -> std::optional<MatrixId> {
        if constexpr (requires { MatrixId{operation.result}; }) {
          return operation.result;
        } else {
          return std::nullopt;
        }
      },
      statement);
}

std::optional<ArrayId> target_of(const Statement& statement) {
  if (const auto* store = statement.as<op::Store>()) return store->array;
  if (const auto* store = statement.as<op::StoreTensor>()) return store->array;
  if (const auto* store = statement.as<op::StoreVector>()) return store->array;
  if (const auto* set = statement.as<op::SetEntry>()) return set->array;
  return std::nullopt;
}

std::vector<ArrayUse> array_uses(const Program& program) {
  std::vector<ArrayUse> uses(program.arrays.size());
  for (const Statement* statement : all_statements(program.body)) {
    const auto parts = parts_of(*statement);
    for (const ArrayId* array : parts.arrays) {
      (target_of(*statement) ? uses[array->index].written : uses[array->index].read) = true;
    }
    for (const Expr* expr : parts.expressions) {
      for_each_node(*expr, [&](const Expr& node) {
        if (node.kind == Expr::Kind::entry) uses[node.index].read = true;
      });
    }
  }
  return uses;
}

}  // namespace coopref
