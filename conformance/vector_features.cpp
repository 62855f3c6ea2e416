#include "conformance/vector_features.h"

#include "device_runners/vulkan/back_end.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// With slashes, since lists of features are joined by commas.
std::string feature_of_types(const VectorTypes& types) {
  std::string text = fmt::format("vector-types:{}", types);
  std::ranges::replace(text, ',', '/');
  return text;
}

}  // namespace

Features vector_features(const Program& program, const Statement& statement) {
  if (statement.as<op::LoadVector>() || statement.as<op::StoreVector>()) {
    const ArrayId array = *parts_of(statement).arrays.front();
    const bool coherent = program[array].storage == Storage::buffer &&
                          is_coherent(program, array_uses(program)[array.index]);
    return coherent ? Features{"vector:coherent"} : Features{};
  }
  if (const auto* arithmetic = statement.as<op::VectorArithmetic>())
    return {fmt::format("vector-arithmetic:{}", arithmetic->operation)};
  const auto* product = statement.as<op::VectorMulAdd>();
  if (!product) return {};
  Features found = {feature_of_types(product->types),
                    fmt::format("vector-layout:{}", product->layout)};
  if (product->bias) found.insert("vector:bias");
  if (product->transposed) found.insert("vector:transposed");
  if (product->m % 8 != 0 || product->k % 8 != 0) found.insert("vector:ragged");
  if (const auto& stride = product->stride) {
    if (product_of(*product).matrix(0).line_size() % 16 != 0) found.insert("vector:padded-lines");
    if (stride->kind != Expr::Kind::constant || stride->spelling == ConstantKind::runtime)
      found.insert("vector:stride-at-run-time");
  }
  for (const Expr* expr : parts_of(statement).expressions) {
    for_each_node(*expr, [&](const Expr& node) {
      if (node.kind == Expr::Kind::invocation_id) found.insert("vector:offset-by-invocation");
    });
  }
  return found;
}

Features possible_vector_features(const VectorCapabilities& listed) {
  Features all = {"vector:bias",         "vector:transposed",         "vector:ragged",
                  "vector:padded-lines", "vector:stride-at-run-time", "vector:offset-by-invocation",
                  "vector:coherent"};
  for (const Operator op : all_of<Operator>()) {
    if (op <= Operator::maximum) all.insert(fmt::format("vector-arithmetic:{}", op));
  }
  for (const auto layout : names(VectorLayout{}))
    all.insert(fmt::format("vector-layout:{}", layout));
  for (const VectorForm& form : listed.forms) all.insert(feature_of_types(form.types));
  return all;
}

}  // namespace coopref
