#include "conformance/kernel_features.h"

#include <algorithm>

#include "emulator/program/walk.h"

namespace coopref {
namespace {

constexpr std::size_t sums_of_a_register_tile = 4;

bool has_operation(const Expr& expr, Operator op, Expr::Kind on) {
  bool found = false;
  for_each_node(expr, [&](const Expr& node) {
    if (node.kind != Expr::Kind::binary || node.op != op) return;
    for_each_node(node.operands[0], [&](const Expr& inner) { found |= inner.kind == on; });
  });
  return found;
}

}  // namespace

Features kernel_features(const Program& program, const op::Loop& loop) {
  Features found;
  std::set<MatrixId> sums, copied;
  bool takes_maxima = false;
  for (const Statement& statement : loop.body) {
    if (const auto* product = statement.as<op::MulAdd>(); product && product->result == product->c)
      sums.insert(product->c);
    const auto* copy = statement.as<op::Convert>();
    if (copy && program[copy->result] == program[copy->source]) copied.insert(copy->source);
    const auto* load = statement.as<op::Load>();
    const auto* tensor = statement.as<op::LoadTensor>();
    if ((load || tensor) && copied.contains(load ? load->result : tensor->result))
      found.insert("kernel:prefetch");
    if (load && has_operation(load->element, Operator::bit_and, Expr::Kind::counter))
      found.insert("kernel:double-buffer");
    if (tensor && tensor->decoder &&
        has_operation(program[*tensor->decoder].body, Operator::shift_right, Expr::Kind::record))
      found.insert("kernel:quantised");
    if (const auto* reduction = statement.as<op::Reduce>()) {
      takes_maxima |= reduction->mask == ReduceMask::row &&
                      program[reduction->function].body.op == Operator::maximum;
    }
  }
  if (sums.empty()) return {};
  if (sums.size() >= sums_of_a_register_tile) found.insert("kernel:register-tile");
  if (takes_maxima && !copied.empty()) found.insert("kernel:online-softmax");
  return found;
}

}  // namespace coopref
