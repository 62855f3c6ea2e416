#include "emulator/spirv/formulas.h"

#include <algorithm>

#include "emulator/matrix/exactness.h"
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/extended_set.h"

namespace coopref::spirv {
namespace {

bool is_precise(const Builder& b, Id id) {
  return b.module.decoration(id, spv::Decoration::NoContraction).has_value();
}

FloatControls controls_of(const Builder& b, const Instruction& in) {
  FloatControls controls = b.float_controls;
  if (is_precise(b, in.result)) controls.insert("NoContraction");
  return controls;
}

/// The formula's last step as two factors, or as its value alone.
std::vector<Value> emit_formula(Builder& b, const Formula& formula, std::vector<Value> values,
                                bool as_factors) {
  for (std::size_t id = values.size(); id < formula.steps.size(); ++id) {
    const Formula::Step& step = formula.steps[id];
    std::vector<Value> operands;
    std::uint32_t count = 0;  // for scalars, since a cooperative vector may have one component
    for (const std::uint32_t operand : step.operands) {
      const DataType& type = *operands.emplace_back(values[operand]).type;
      if (!type.is_scalar()) count = type.count;
    }
    if (as_factors && id + 1 == formula.steps.size() && step.op == Formula::Op::multiply)
      return operands;
    const DataType& scalar =
        step.op == Formula::Op::less ? b.boolean() : b.add_type(float_type(step.type));
    if (step.op == Formula::Op::number) {
      values.push_back(b.float_constant(scalar, step.number));
      continue;
    }
    const ScalarType to = scalar_type_of(b, scalar);
    const bool is_idle = step.op == Formula::Op::flush && to.flush && id + 1 < formula.steps.size();
    values.push_back(
        is_idle
            ? operands[0]
            : compute(b, function_for(b.profile, step, scalar_type_of(b, *operands[0].type), to),
                      count == 0 ? scalar : b.add_type(array_type(scalar, count)), operands));
  }
  return {values.back()};
}

/// Keeps the factors for the sums that will fuse them.
Value emit_product(Builder& b, const Instruction& in, std::vector<Value> factors) {
  const auto planned = b.contractions.products.find(in.result);
  const bool is_fused = planned != b.contractions.products.end() &&
                        !(b.is_constant(factors[0].range()) && b.is_constant(factors[1].range()));
  b.factors.erase(in.result);  // those of an unrolled loop's last round
  if (is_fused) {
    for (Value& factor : factors) {
      if (factor.borrowed && planned->second.outlives_them) factor = b.copy_of(factor);
    }
    b.factors[in.result] = factors;
  }
  return is_fused && !planned->second.is_needed
             ? b.temporary(b.type(in.type))
             : compute(b, ScalarOp::fmultiply, b.type(in.type), factors);
}

std::optional<Value> emit_fused_sum(Builder& b, const Instruction& in) {
  std::optional<FusedSum> sum = as_fused_sum(b, in);
  if (!sum) return std::nullopt;
  for (const std::size_t i : sum->negated)
    sum->operands[i] = compute(b, ScalarOp::fnegate, {sum->operands[i]});
  return compute(b, ScalarOp::fma, b.type(in.type), sum->operands);
}

bool is_a_product(const Builder& b, Id id) {
  const Op source = b.module.definition(id).opcode;
  return source == Op::OpFMul || source == Op::OpFDiv || source == Op::OpVectorTimesScalar;
}

/// Whether it multiplies a product, so that a compiler may take the factors in another order.
bool gathers_factors(const Builder& b, const Instruction& in) {
  return !is_precise(b, in.result) && std::ranges::any_of(in.operands, [&](Id id) {
    return is_a_product(b, id) && !is_precise(b, id);
  });
}

/// A compiler folds constants by its own arithmetic, and has shorter ways for some pairs of
/// functions. NVIDIA's takes those in spite of NoContraction.
bool may_be_rewritten(const Builder& b, FormulaFunction function,
                      const std::vector<Value>& operands) {
  const Instruction& in = b.instruction();
  const auto is_constant = [&](const Value& value) { return b.is_constant(value.range()); };
  if (function == FormulaFunction::pow || function == FormulaFunction::smoothstep)
    return std::ranges::any_of(operands, is_constant);
  if (std::ranges::all_of(operands, is_constant)) return true;
  if (function == FormulaFunction::exp) return is_a_product(b, in[2]);
  if (function != FormulaFunction::divide) return false;
  if (is_constant(operands[1])) {
    const DataType& scalar = operands[1].type->scalar();
    return !has_exact_reciprocal(scalar.format,
                                 to_double(scalar.format, b.bits(operands[1].as(scalar))));
  }
  const Instruction& divisor = b.module.definition(in[1]);
  return gathers_factors(b, in) ||
         (divisor.opcode == Op::OpExtInst && static_cast<Glsl>(divisor[1]) == Glsl::Sqrt);
}

}  // namespace

void plan_contractions(Builder& builder) {
  if (builder.profile.compiler.rules.empty()) return;
  builder.contractions = find_contractions(builder.module, [&](const Instruction& in) {
    const Type format = builder.type(in.type).scalar().format;
    return builder.profile.compiler.fuses(format, controls_of(builder, in)) == true;
  });
}

void keep_matrix_factors(Builder& builder, const Instruction& product) {
  if (!builder.contractions.products.contains(product.result)) return;
  builder.factors[product.result] = {builder.copy_of(builder.matrix_value(product[0])),
                                     builder.copy_of(builder.value(product[1]))};
}

std::optional<FusedSum> as_fused_sum(Builder& builder, const Instruction& sum) {
  const auto planned = builder.contractions.sums.find(sum.result);
  if (planned == builder.contractions.sums.end()) return std::nullopt;
  const auto& [product, operand, negated] = planned->second;
  if (!builder.factors.contains(product)) return std::nullopt;
  FusedSum fused{builder.factors.at(product)};
  fused.operands.push_back(builder.value(sum[1 - operand]));
  const bool subtracts = sum.opcode == Op::OpFSub;
  if (negated != (subtracts && operand == 1)) fused.negated.push_back(0);
  if (subtracts && operand == 0) fused.negated.push_back(2);
  return fused;
}

std::optional<Value> emit_by_formula(Builder& builder, FormulaFunction function,
                                     const std::vector<Value>& operands) {
  const Instruction& in = builder.instruction();
  const Compiler& compiler = builder.profile.compiler;
  if (compiler.rules.empty() || builder.folding() ||
      operands.size() != operand_names(function).size())
    return std::nullopt;
  const Type type = operands[0].type->scalar().format;
  const auto formula = compiler.formula(function, type, controls_of(builder, in));
  if (!formula) return std::nullopt;
  if (compiler.evidence == Evidence::assumed) builder.note(Inexactness::approximation);
  if (may_be_rewritten(builder, function, operands)) builder.note(Inexactness::fusion);
  const std::vector<Value> last =
      emit_formula(builder, *formula, operands, builder.contractions.products.contains(in.result));
  return last.size() == 1 ? last[0] : emit_product(builder, in, last);
}

std::optional<Value> emit_dot_by_formula(Builder& builder, const Value& x, const Value& y) {
  if (!x.type->element->is_scalar() || x.type->count < 2 || x.type->count > 4) return std::nullopt;
  std::vector<Value> components;
  for (const Value& vector : {x, y}) {
    for (std::uint32_t i = 0; i < x.type->count; ++i) components.push_back(vector[i]);
  }
  const auto function =
      static_cast<FormulaFunction>(fmt::underlying(FormulaFunction::dot2) + x.type->count - 2);
  return emit_by_formula(builder, function, components);
}

bool lower_by_formula(Builder& builder, const Instruction& in) {
  std::optional<Value> result;
  if (in.opcode == Op::OpFDiv || in.opcode == Op::OpFMod) {
    result = emit_by_formula(
        builder, in.opcode == Op::OpFDiv ? FormulaFunction::divide : FormulaFunction::mod,
        operands_of(builder, in));
  } else if (in.opcode == Op::OpFAdd || in.opcode == Op::OpFSub) {
    result = emit_fused_sum(builder, in);
    if (result) builder.note(Inexactness::fusion);
  } else if (in.opcode == Op::OpFMul || in.opcode == Op::OpVectorTimesScalar) {
    if (gathers_factors(builder, in)) builder.note(Inexactness::fusion);
    result = emit_product(builder, in, operands_of(builder, in));
  }
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
