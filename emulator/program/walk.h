// Walks over programs, for passes that do not care which operation they are looking at.
#pragma once

#include <functional>

#include "emulator/program/case.h"

namespace coopref {

/// What one statement's fields hold, apart from what its inner blocks do.
template <bool Const>
struct BasicParts {
  template <class T>
  using List = std::vector<std::conditional_t<Const, const T, T>*>;

  List<MatrixId> matrices;  // the result first, if there is one
  List<ArrayId> arrays;
  List<LayoutId> layouts;
  List<ViewId> views;
  List<FunctionId> functions;
  List<VectorId> vectors;  // the result first, if there is one
  List<Expr> expressions;
  List<Block> blocks;
};

BasicParts<false> parts_of(Statement& statement);
BasicParts<true> parts_of(const Statement& statement);

/// In the order in which they are written, which numbers them from 1 in listings and messages.
std::vector<Statement*> all_statements(Block& block);
std::vector<const Statement*> all_statements(const Block& block);

/// Visits each node of each expression, in the statements and in the functions.
void for_each_expression(Program& program, const std::function<void(Expr&)>& visit);
void for_each_expression(const Program& program, const std::function<void(const Expr&)>& visit);

/// The matrix that a collective statement assigns.
std::optional<MatrixId> result_of(const Statement& statement);

/// The array that a statement writes.
std::optional<ArrayId> target_of(const Statement& statement);

/// The instructions that a statement asks for. Null if it is of a kind that cannot ask.
template <class S>
auto* via_of(S& statement) {
  using List = std::conditional_t<std::is_const_v<S>, const std::vector<Via>, std::vector<Via>>;
  return std::visit(
      [](auto& operation) -> List* {
        if constexpr (requires { operation.via; }) return &operation.via;
        return nullptr;
      },
      statement);
}

struct ArrayUse {
  bool read = false, written = false;
};
std::vector<ArrayUse> array_uses(const Program& program);

}  // namespace coopref
