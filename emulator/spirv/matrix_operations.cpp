// The instructions of SPV_KHR_cooperative_matrix and its extensions, but for tensors.
#include <algorithm>

#include "emulator/matrix/scalar.h"
#include "emulator/matrix/typing.h"
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/formulas.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

/// The layout is at operand `first`, and the stride after it.
simt::Strided strided_place(Builder& b, const Instruction& in, std::size_t first, bool writes) {
  const std::uint32_t layout = b.literal(in[first]);
  if (layout > 1) b.lacks(fmt::format("memory layout {}", layout));
  if (in.operands.size() <= first + 1) b.lacks("a missing stride");
  const Value stride = b.value(in[first + 1]);
  return {matrix_pointer(b, b.value(in[0]), memory_operands(b, in, first + 2), writes),
          static_cast<MemoryLayout>(layout), stride.scalar(), stride.type->is_signed};
}

/// Instructions, not types, give integers their signs.
MatrixType without_sign(MatrixType type) {
  if (!is_float(type.component)) {
    type.component = integer_type(format_of(type.component).width, false).format;
  }
  return type;
}

class MatrixLowering {
 public:
  MatrixLowering(Builder& builder, const Instruction& in)
      : b_(builder), in_(in), type_(builder.type(in.type)), to_(type_.matrix->type) {}

  bool lower() {
    using enum Op;
    // clang-format off
    switch (in_.opcode) {
      case OpCompositeConstruct:
      case OpCompositeConstructReplicateEXT: construct(); break;
      case OpCooperativeMatrixLoadKHR: load(); break;
      case OpCooperativeMatrixMulAddKHR: multiply_add(); break;
      case OpFAdd: case OpIAdd: case OpFSub: case OpISub: case OpFMul: case OpIMul:
      case OpFDiv: case OpSDiv: case OpUDiv: case OpFNegate: case OpSNegate:
      case OpMatrixTimesScalar: arithmetic(); break;
      case OpFConvert: case OpSConvert: case OpUConvert:
      case OpConvertFToS: case OpConvertFToU: case OpConvertSToF: case OpConvertUToF:
      case OpCooperativeMatrixConvertNV: case OpCooperativeMatrixTransposeNV: convert(); break;
      case OpBitcast: bitcast(); break;
      case OpCooperativeMatrixReduceNV: reduction(); break;
      case OpCooperativeMatrixPerElementOpNV: per_element_operation(); break;
      default: return false;
    }
    // clang-format on
    return true;
  }

 private:
  Value operand(std::size_t i) const { return b_.matrix_value(in_[i]); }
  const MatrixType& type_of(std::size_t i) const { return operand(i).type->matrix->type; }
  simt::MatrixRegister result() { return b_.define(in_).matrix(); }
  bool is_floating() const { return type_.element->is(DataType::Kind::floating); }
  bool watches() const { return b_.program.finds_non_finite && is_floating(); }

  /// Whether the module sets its own float controls, in place of the profile's.
  bool is_controlled() const {
    const auto has_mode = [&](const DataType& type) {
      return type.element->is(DataType::Kind::floating) &&
             b_.float_modes.contains(type.element->width);
    };
    return has_mode(type_) || has_mode(*operand(0).type) ||
           b_.module.decoration(in_.result, spv::Decoration::FPRoundingMode);
  }

  /// Keeps each element's bits.
  ScalarFunction identity() const {
    const ScalarType bits{.width = type_.element->width};
    return {ScalarOp::zero_extend, bits, bits};
  }

  void construct() {
    const Value scalar = b_.value(in_[0]);
    if (b_.is_known(scalar) && b_.folding())
      return b_.alias(in_.result, b_.constant(type_, b_.bits(scalar)));
    if (b_.folding()) return b_.alias(in_.result, b_.undefined(type_));
    b_.emit(simt::FillMatrix{to_.scope, result(), scalar.scalar()});
  }

  void load() { b_.emit(simt::LoadMatrix{to_.scope, result(), strided_place(b_, in_, 1, false)}); }

  void multiply_add() {
    using enum spv::CooperativeMatrixOperandsMask;
    const auto flags =
        static_cast<spv::CooperativeMatrixOperandsMask>(in_.operands.size() > 3 ? in_[3] : 0);
    const auto has = [&](auto flag) { return (flags & flag) != MaskNone; };
    const auto signed_by = [&](MatrixType type, auto flag) {
      if (!is_float(type.component)) {
        type.component = integer_type(format_of(type.component).width, has(flag)).format;
      }
      return type;
    };
    const MatrixType a = signed_by(type_of(0), MatrixASignedComponentsKHR),
                     b = signed_by(type_of(1), MatrixBSignedComponentsKHR),
                     c = signed_by(type_of(2), MatrixCSignedComponentsKHR);
    if (signed_by(to_, MatrixResultSignedComponentsKHR) != c) {
      b_.lacks("a result of another type than C");
    }
    const bool saturating = has(SaturatingAccumulationKHR);
    const MulAddRequest request = request_for(a, b, c, saturating, {});
    b_.summary.products.push_back(request);
    const Form* form = b_.profile.capabilities.find_form(request, b_.program.launch);
    if (is_floating() && (!form || form->evidence == Evidence::assumed))
      b_.note(Inexactness::summation);
    b_.emit(simt::MultiplyAdd{to_.scope,
                              result(),
                              {operand(0).first, operand(1).first, operand(2).first},
                              {a.component, b.component, c.component},
                              saturating,
                              watches()});
  }

  void arithmetic() {
    note_inexact(b_, in_);
    if (in_.opcode == Op::OpFMul || in_.opcode == Op::OpMatrixTimesScalar)
      keep_matrix_factors(b_, in_);
    const ScalarType scalar = scalar_type_of(b_, type_);
    simt::MapMatrix step{
        to_.scope, result(), {*core_operation(in_.opcode), scalar, scalar}, operand(0).first};
    step.watched = watches();
    b_.emit_violation(check_same_type(without_sign(type_of(0)), without_sign(to_)));
    b_.emit_violation(check_arithmetic(to_.component));
    if (in_.opcode == Op::OpMatrixTimesScalar) {
      if (!is_floating()) step.function.op = ScalarOp::imultiply;
      step.second = b_.value(in_[1]).scalar();
    } else if (arity(step.function.op) == 2) {
      b_.emit_violation(check_same_type(without_sign(type_of(0)), without_sign(type_of(1))));
      step.second = operand(1).first;
    } else if (is_floating() && !is_controlled()) {
      flip_sign(step);
    }
    if (auto sum = as_fused_sum(b_, in_)) fuse(step, *sum);
    b_.emit(step);
  }

  /// Only the sign changes, so even a device that flushes subnormals keeps them.
  void flip_sign(simt::MapMatrix& step) const {
    step.function.op = ScalarOp::bit_xor;
    step.second = b_.constant(*type_.element, format_of(to_.component).sign_bit()).scalar();
  }

  void fuse(simt::MapMatrix& step, FusedSum& sum) const {
    std::vector<Value>& operands = sum.operands;
    for (const std::size_t i : sum.negated) {
      const Register source = std::exchange(operands[i], b_.temporary(type_)).first;
      simt::MapMatrix negation{to_.scope, operands[i].matrix(), step.function, source};
      flip_sign(negation);
      b_.emit(negation);
    }
    step.function.op = ScalarOp::fma;
    step.first = operands[0].first;
    step.second = operands[1].first;
    if (!operands[1].type->is_matrix()) step.second = operands[1].scalar();
    step.third = operands[2].first;
  }

  void convert() {
    const bool transposes =
        in_.opcode == Op::OpCooperativeMatrixTransposeNV ||
        b_.module.decoration(in_.result, spv::Decoration::CooperativeMatrixTransposeEXT);
    const DataType& from = *operand(0).type;
    b_.emit_violation((transposes ? check_transpose : check_conversion)(type_of(0), to_));
    auto function = conversion(b_, conversion_opcode(*from.element), from, type_);
    if (function && !is_controlled()) {
      // A matrix converts by the profile's rule for conversions alone.
      function->from.flush = function->to.flush = false;
    }
    b_.emit(simt::MapMatrix{to_.scope,
                            result(),
                            function.value_or(identity()),
                            operand(0).first,
                            {},
                            transposes,
                            watches()});
  }

  /// An instruction that changes only the use, or transposes, may convert as well.
  Op conversion_opcode(const DataType& from) const {
    using enum Op;
    const DataType& to = *type_.element;
    const bool names_conversion =
        in_.opcode != OpCooperativeMatrixConvertNV && in_.opcode != OpCooperativeMatrixTransposeNV;
    if (names_conversion || from.format == to.format) return in_.opcode;
    if (from.is(DataType::Kind::floating)) {
      return is_floating() ? OpFConvert : to.is_signed ? OpConvertFToS : OpConvertFToU;
    }
    if (is_floating()) return from.is_signed ? OpConvertSToF : OpConvertUToF;
    return from.is_signed ? OpSConvert : OpUConvert;
  }

  void bitcast() {
    const Type from = type_of(0).component, to = to_.component;
    if (is_float(from) || is_float(to) || size_of(from) != size_of(to)) {
      b_.emit_violation(
          Breach{Rule::type_mismatch,
                 fmt::format("a bitcast joins integers of one width, not {} and {}", from, to)});
    }
    b_.emit_violation(check_same_type(without_sign(type_of(0)), without_sign(to_)));
    b_.emit(simt::MapMatrix{to_.scope, result(), identity(), operand(0).first});
  }

  /// A function that takes so many registers in each parameter, and gives a component.
  const simt::Function* callback(Id id, const std::vector<std::uint64_t>& words) {
    b_.return_borrowed();
    const simt::Function& function = b_.function(id);
    if (!std::ranges::equal(function.parameters, words, {}, &Range::count) ||
        function.result.count != type_.element->words) {
      b_.reject("its function has another type");
    }
    return &function;
  }

  void reduction() {
    constexpr std::array masks = {ReduceMask::row, ReduceMask::column, ReduceMask::row_and_column,
                                  ReduceMask::two_by_two};  // from 1 on, as SPIR-V numbers them
    if (in_[1] == 0 || in_[1] > masks.size()) b_.lacks("this mask");
    const ReduceMask mask = masks[in_[1] - 1];
    const bool measured =
        std::ranges::any_of(b_.profile.reductions, [&](const ReductionRule& rule) {
          return rule.type == type_of(0) && rule.type == to_ && rule.mask == mask;
        });
    if (!measured && is_floating()) b_.note(Inexactness::order);
    const auto* combiner = callback(in_[2], {type_.element->words, type_.element->words});
    b_.emit(simt::ReduceMatrix{to_.scope, result(), operand(0).first, mask, combiner});
  }

  void per_element_operation() {
    b_.return_borrowed();
    std::vector<Value> values = operands_of(b_, in_, 2);
    values.insert(values.begin(), operand(0));
    std::vector<simt::PerElement::Argument> arguments;
    std::vector<std::uint64_t> words = {1, 1};  // for the row and the column
    for (const Value& value : values) {
      const DataType& type = *value.type;
      if (!type.is_matrix() && type.has_matrices()) b_.lacks("matrices within a composite operand");
      if (type.is_matrix() && type.matrix->type != to_) b_.lacks("matrices of several types");
      arguments.push_back({value.range(), type.is_matrix()});
      words.push_back(type.is_matrix() ? type.element->words : type.words);
    }
    b_.emit(simt::PerElement{to_.scope, result(), callback(in_[1], words), std::move(arguments)});
  }

  Builder& b_;
  const Instruction& in_;
  const DataType& type_;
  const MatrixType& to_;
};

}  // namespace

bool lower_matrix(Builder& b, const Instruction& in) {
  if (in.opcode == Op::OpCooperativeMatrixStoreKHR) {
    const Value x = b.matrix_value(in[1]);
    b.emit(simt::StoreMatrix{x.type->matrix->type.scope, x.first, strided_place(b, in, 2, true)});
  } else if (in.opcode == Op::OpCooperativeMatrixLengthKHR) {
    const DataType& type = b.type(in[0]);
    if (!type.is_matrix()) b.reject("it needs a matrix type");
    b.alias(in.result, b.constant(b.type(in.type), type.matrix->lanes.length));
  } else if (in.opcode == Op::OpCooperativeMatrixGetCoordinateEXT) {
    const simt::MatrixKind* kind = b.matrix_value(in[0]).type->matrix;
    if (b.type(in.type).words != 2) b.reject("its result is no pair");
    if (kind->lanes.evidence == Evidence::assumed) b.note(Inexactness::lane_layout);
    b.emit(simt::Coordinate{b.define(in).first, kind, b.value(in[1]).scalar()});
  } else {
    return in.type != 0 && b.type(in.type).is_matrix() && MatrixLowering(b, in).lower();
  }
  return true;
}

}  // namespace coopref::spirv
