#include "emulator/program/steps.h"

#include <algorithm>

#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

constexpr std::uint32_t products_in_a_step = 16;  // they run on vectors

std::uint64_t nodes_of(const Expr& expr) {
  std::uint64_t count = 0;
  for_each_node(expr, [&](const Expr&) { ++count; });
  return count;
}

double least_steps(const Case& test, const Block& block) {
  double steps = 0;
  for (const Statement& statement : block) {
    steps += static_cast<double>(steps_of(test.program, statement));
    if (const auto* each = statement.as<op::Invocations>())
      steps += test.launch.workgroup_size() * least_steps(test, each->body);
    const auto* loop = statement.as<op::Loop>();
    if (loop && loop->count.kind == Expr::Kind::constant && loop->count.bits > 0)
      steps += static_cast<double>(loop->count.bits) * (1 + least_steps(test, loop->body));
  }
  return steps;
}

}  // namespace

std::uint64_t steps_of(const Program& program, const Statement& statement) {
  const auto parts = parts_of(statement);
  std::uint64_t steps = 1, elements = 0, for_each_element = 1;
  for (const Expr* expr : parts.expressions) steps += nodes_of(*expr);
  if (statement.as<op::SetComponent>()) return steps;
  if (const auto* product = statement.as<op::VectorMulAdd>())
    return steps + std::uint64_t{product->m} * product->k;
  if (const auto vector = vector_defined_by(statement)) return steps + vector->length;
  if (const auto* barrier = statement.as<op::Barrier>()) return steps + barrier->storage.size();
  for (const MatrixId* id : parts.matrices)
    elements = std::max<std::uint64_t>(elements, program[*id].size());
  for (const FunctionId* id : parts.functions)
    for_each_element += program[*id].parameters.size() + nodes_of(program[*id].body);
  if (const auto* product = statement.as<op::MulAdd>()) {
    steps += std::uint64_t{program[product->c].size()} * program[product->a].columns /
             products_in_a_step;
  }
  return steps + elements * for_each_element;
}

std::uint64_t steps_to_start(const Case& test) {
  const Program& program = test.program;
  std::uint64_t steps = program.arrays.size() +
                        test.launch.subgroups * (1 + program.matrices.size() +
                                                 program.layouts.size() + program.views.size());
  for (const Array& array : program.arrays) {
    if (array.storage == Storage::shared) steps += array.size();
  }
  for (const MatrixVariable& matrix : program.matrices)
    steps += std::uint64_t{matrix.type.size()} * test.launch.subgroups;
  return steps;
}

double least_steps(const Case& test) {
  return test.launch.workgroups *
         (static_cast<double>(steps_to_start(test)) + least_steps(test, test.program.body));
}

}  // namespace coopref
