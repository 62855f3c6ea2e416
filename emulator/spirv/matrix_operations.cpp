// The instructions of SPV_KHR_cooperative_matrix and SPV_NV_cooperative_matrix2, but for tensors.
// Each gathers its operands from the invocations and hands them to the matrix model.
#include <algorithm>
#include <cmath>
#include <forward_list>

#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "emulator/matrix/strided.h"
#include "emulator/matrix/typing.h"
#include "emulator/spirv/callback.h"
#include "emulator/spirv/matrix_memory.h"
#include "emulator/spirv/scalar_function.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

/// The same bits as integers of the given signedness, which in SPIR-V comes from the instruction.
Matrix with_sign(Context& context, const Matrix& x, bool is_signed) {
  return bitcast(context, x, integer_type(format_of(x.type.component).width, is_signed).format);
}

bool is_finite(const Matrix& x, std::uint32_t row, std::uint32_t column) {
  const Element element = x.at(row, column);
  return element.leeway.undefined || std::isfinite(to_double(x.type.component, element.bits));
}

class MatrixLowering {
 public:
  MatrixLowering(Builder& builder, const Instruction& in)
      : b_(builder), in_(in), type_(builder.type(in.type)) {}

  bool lower() {
    using enum Op;
    // clang-format off
    switch (in_.opcode) {
      case OpCompositeConstruct:
      case OpCompositeConstructReplicateEXT: construct(); break;
      case OpCooperativeMatrixLoadKHR: load(); break;
      case OpCooperativeMatrixMulAddKHR: multiply_add(); break;
      case OpFAdd: case OpIAdd: arithmetic(Operator::add); break;
      case OpFSub: case OpISub: arithmetic(Operator::subtract); break;
      case OpFMul: case OpIMul: arithmetic(Operator::multiply); break;
      case OpFDiv: arithmetic(Operator::divide); break;
      case OpSDiv: case OpUDiv: divide(in_.opcode == OpSDiv); break;
      case OpFNegate: case OpSNegate: negation(); break;
      case OpMatrixTimesScalar: scaling(); break;
      case OpFConvert: case OpSConvert: case OpUConvert:
      case OpConvertFToS: case OpConvertFToU: case OpConvertSToF: case OpConvertUToF:
      case OpCooperativeMatrixConvertNV: case OpBitcast: convert_matrix(); break;
      case OpCooperativeMatrixTransposeNV: transposition(); break;
      case OpCooperativeMatrixReduceNV: reduction(); break;
      case OpCooperativeMatrixPerElementOpNV: per_element_operation(); break;
      default: return false;
    }
    // clang-format on
    return true;
  }

 private:
  Cell cell(std::size_t operand) const { return b_.value(in_[operand]).cell; }
  const DataType& type_of(std::size_t operand) const { return *b_.value(in_[operand]).type; }

  /// Emits the collective operation whose result `make(team)` gives.
  template <class Make>
  void emit_result(const Make& make) {
    b_.emit_collective(type_.matrix.scope,
                       [make, result = b_.define(in_).cell, &type = type_](Team& team) {
                         Matrix made = make(team);
                         if (made.type.component != type.matrix.component)
                           made = bitcast(team.context, made, type.matrix.component);
                         team.set(result, type, std::move(made));
                       });
  }

  /// `was_finite(team, row, column)` tells of the values that an element was made from.
  template <class WasFinite>
  void watch(const WasFinite& was_finite) {
    if (!b_.dispatch.find_non_finite) return;
    b_.emit_collective(
        type_.matrix.scope, [was_finite, cell = b_.value(in_.result).cell](Team& team) {
          const Matrix& result = team.matrix(cell);
          for (std::uint32_t i = 0; i < result.type.size(); ++i) {
            const std::uint32_t row = i / result.type.columns, column = i % result.type.columns;
            if (is_finite(result, row, column) || !was_finite(team, row, column)) continue;
            return team.workgroup().note_non_finite(
                fmt::format("element ({}, {}) becomes {}", row, column,
                            describe(result.type.component, result.elements.bits(i))));
          }
        });
  }

  void watch_elements() {
    watch([operands = operands_of(b_, in_)](Team& team, std::uint32_t row, std::uint32_t column) {
      return std::ranges::all_of(operands, [&](const Value& operand) {
        if (operand.type->is_matrix()) return is_finite(team.matrix(operand.cell), row, column);
        return std::isfinite(to_double(operand.type->format, team.uniform(operand.cell, "").bits));
      });
    });
  }

  /// The model knows the profile's float controls. Where the module sets its own, the scalar
  /// instruction does each element.
  bool emit_with_float_controls(const ScalarFunction& function, bool transposed = false) {
    const auto is_controlled = [&](const DataType& type) {
      return type.element->is(DataType::Kind::floating) &&
             b_.float_modes.contains(type.element->width);
    };
    if (!is_controlled(type_) && !is_controlled(type_of(0)) &&
        !b_.module.decoration(in_.result, spv::Decoration::FPRoundingMode)) {
      return false;
    }
    const Value first = b_.value(in_[0]), last = b_.value(in_.operands.back());
    emit_result([function, first, last, transposed, &to = type_.matrix](Team& team) {
      const Matrix& x = team.matrix(first.cell);
      const Matrix y = last.type->is_matrix()
                           ? team.matrix(last.cell)
                           : Matrix::filled(x.type, team.uniform(last.cell, "the scalar"));
      team.context.enforce((transposed ? check_transpose : check_conversion)(x.type, to));
      team.context.enforce(check_same_type(x.type, y.type));
      return per_element(team.context, to, [&](std::uint32_t row, std::uint32_t column) {
        if (transposed) std::swap(row, column);
        return function(team.members.front(), x.at(row, column), y.at(row, column));
      });
    });
    return true;
  }

  template <class Make>
  void emit_arithmetic(Make make) {
    const Number number = number_of(b_, type_);
    if (!has_arithmetic(number.format) ||
        !emit_with_float_controls({core_kernel(in_.opcode), number, number})) {
      emit_result(make);
    }
    watch_elements();
  }

  void construct() {
    const Value scalar = b_.value(in_[0]);
    if (b_.folding()) {
      return b_.alias(in_.result, b_.is_known(scalar) ? b_.constant(type_, b_.bits(scalar))
                                                      : b_.undefined(type_));
    }
    emit_result([cell = scalar.cell, &type = type_.matrix](Team& team) {
      return Matrix::filled(type, team.uniform(cell, "the scalar"));
    });
  }

  void load() {
    emit_result([place = StridedPlace(b_, in_, 1), &type = type_.matrix](Team& team) {
      const Pointer pointer = place.start.resolve(team, Direction::load);
      return coopref::load(team.context, type, pointer, place.stride(team), place.layout);
    });
  }

  void multiply_add() {
    using enum spv::CooperativeMatrixOperandsMask;
    const auto flags =
        static_cast<spv::CooperativeMatrixOperandsMask>(in_.operands.size() > 3 ? in_[3] : 0);
    const auto has = [&](auto flag) { return (flags & flag) != MaskNone; };
    const std::array<bool, 3> is_signed = {has(MatrixASignedComponentsKHR),
                                           has(MatrixBSignedComponentsKHR),
                                           has(MatrixCSignedComponentsKHR)};
    std::array<MatrixType, 3> types;
    for (std::size_t i = 0; i < 3; ++i) {
      const DataType& component = *type_of(i).element;
      types[i] = type_of(i).matrix;
      if (component.is(DataType::Kind::integer))
        types[i].component = integer_type(component.width, is_signed[i]).format;
    }
    const bool integers = type_.element->is(DataType::Kind::integer);
    MatrixType result = type_.matrix;
    if (integers)
      result.component =
          integer_type(type_.element->width, has(MatrixResultSignedComponentsKHR)).format;
    if (result != types[2]) b_.lacks("a result of another type than C");

    const bool saturating = has(SaturatingAccumulationKHR);
    b_.program.products.push_back(request_for(types[0], types[1], types[2], saturating, {}));
    const Form* form =
        b_.profile.capabilities.find_form(b_.program.products.back(), b_.program.launch);
    if (!integers && (!form || form->evidence == Evidence::assumed)) b_.note(Caveat::summation);
    const std::array cells = {cell(0), cell(1), cell(2)};
    emit_result([cells, types, saturating](Team& team) {
      team.workgroup().count_steps(std::int64_t{types[0].size()} * types[1].columns / 256);
      std::forward_list<Matrix> recast;
      const auto operand = [&](std::size_t i) -> const Matrix& {
        const Matrix& x = team.matrix(cells[i]);
        if (x.type.component == types[i].component) return x;
        return recast.emplace_front(bitcast(team.context, x, types[i].component));
      };
      return mul_add(team.context, operand(0), operand(1), operand(2), saturating);
    });
    watch([cells](Team& team, std::uint32_t row, std::uint32_t column) {
      const Matrix &a = team.matrix(cells[0]), &b = team.matrix(cells[1]);
      for (std::uint32_t k = 0; k < a.type.columns; ++k) {
        if (!is_finite(a, row, k) || !is_finite(b, k, column)) return false;
      }
      return is_finite(team.matrix(cells[2]), row, column);
    });
  }

  void arithmetic(Operator op) {
    if (in_.opcode == Op::OpFAdd || in_.opcode == Op::OpFSub) note_contraction(b_, in_);
    if (in_.opcode == Op::OpFDiv && !b_.profile.arithmetic.exact_division)
      b_.note(Caveat::approximation);
    emit_arithmetic([op, x = cell(0), y = cell(1)](Team& team) {
      const Matrix &left = team.matrix(x), &right = team.matrix(y);
      if (left.type.component == right.type.component) return apply(team.context, op, left, right);
      return apply(team.context, op, left, bitcast(team.context, right, left.type.component));
    });
  }

  void divide(bool is_signed) {
    emit_result([is_signed, x = cell(0), y = cell(1)](Team& team) {
      return apply(team.context, Operator::divide,
                   with_sign(team.context, team.matrix(x), is_signed),
                   with_sign(team.context, team.matrix(y), is_signed));
    });
  }

  void negation() {
    emit_arithmetic([x = cell(0)](Team& team) { return negate(team.context, team.matrix(x)); });
  }

  void scaling() {
    emit_arithmetic([x = cell(0), factor = cell(1)](Team& team) {
      return scale(team.context, team.matrix(x), team.uniform(factor, "the scalar"));
    });
  }

  void convert_matrix() {
    const Cell x = cell(0);
    if (in_.opcode == Op::OpBitcast) {
      return emit_result([x, &to = type_.matrix](Team& team) {
        Matrix result = bitcast(team.context, team.matrix(x), to.component);
        team.context.enforce(check_same_type(result.type, to));
        return result;
      });
    }
    const bool transposed =
        b_.module.decoration(in_.result, spv::Decoration::CooperativeMatrixTransposeEXT)
            .has_value();
    const auto function = conversion(b_, in_.opcode, type_of(0), type_);
    if (!function || !emit_with_float_controls(*function, transposed)) {
      Type from = function ? function->from.format : type_.matrix.component;
      if (in_.opcode == Op::OpSConvert || in_.opcode == Op::OpUConvert) {
        from = integer_type(function->from.width, in_.opcode == Op::OpSConvert).format;
      }
      MatrixType to = type_.matrix;
      if (function) to.component = function->to.format;
      emit_result(
          [x, from, to, transposed, saturate = function && function->to.saturate](Team& team) {
            const auto change = [&](const Matrix& of) {
              return transposed ? transpose(team.context, of, to, saturate)
                                : convert(team.context, of, to, saturate);
            };
            const Matrix& source = team.matrix(x);
            if (source.type.component == from) return change(source);
            return change(bitcast(team.context, source, from));
          });
    }
    if (!transposed) watch_elements();
  }

  void transposition() {
    emit_result([x = cell(0), &to = type_.matrix](Team& team) {
      return transpose(team.context, team.matrix(x), to);
    });
  }

  void reduction() {
    constexpr std::array masks = {ReduceMask::row, ReduceMask::column, ReduceMask::row_and_column,
                                  ReduceMask::two_by_two};  // from 1 on, as SPIR-V numbers them
    if (in_[1] == 0 || in_[1] > masks.size()) b_.lacks("this mask");
    const ReduceMask mask = masks[in_[1] - 1];
    const bool measured =
        std::ranges::any_of(b_.profile.reductions, [&](const ReductionRule& rule) {
          return rule.type == type_of(0).matrix && rule.type == type_.matrix && rule.mask == mask;
        });
    if (!measured && type_.element->is(DataType::Kind::floating)) b_.note(Caveat::order);
    emit_result(
        [x = cell(0), mask, &function = b_.function(in_[2]), &to = type_.matrix](Team& team) {
          const Combiner combiner{[&](const Element& first, const Element& second) {
            return call_combiner(team, function, first, second);
          }};
          return reduce(team.context, team.matrix(x), to, mask, combiner);
        });
  }

  void per_element_operation() {
    // After the row and the column, an argument for each register of the operands.
    std::vector<std::pair<Cell, bool>> sources = {{cell(0), true}};  // with whether it is a matrix
    for (const Value& extra : operands_of(b_, in_, 2)) {
      if (!extra.type->is_matrix() &&
          std::ranges::any_of(leaves(*extra.type), &DataType::is_matrix, &Leaf::type)) {
        b_.lacks("matrices within a composite operand");
      }
      if (extra.type->is_matrix() && extra.type->matrix != type_.matrix)
        b_.lacks("matrices of several types");
      for (std::uint32_t i = 0; i < extra.type->cells; ++i)
        sources.emplace_back(extra.cell + i, extra.type->is_matrix());
    }
    emit_result([sources, &function = b_.function(in_[1]), &type = type_](Team& team) {
      std::vector<const Matrix*> matrices(sources.size());
      for (std::size_t i = 0; i < sources.size(); ++i) {
        if (sources[i].second) matrices[i] = &team.matrix(sources[i].first);
      }
      const std::uint32_t columns = type.matrix.columns;
      const auto pass = [&](const Subgroup& s, std::uint32_t lane, std::uint32_t element,
                            std::uint32_t argument) {
        if (argument < 2) return Element{argument == 0 ? element / columns : element % columns};
        const Matrix* matrix = matrices[argument - 2];
        return matrix ? matrix->elements[element]
                      : s.registers.element(sources[argument - 2].first, lane);
      };
      const std::vector<Element> results = ElementCalls{function, {}, pass}.run(team, type);
      return per_element(team.context, type.matrix, [&](std::uint32_t row, std::uint32_t column) {
        return results[row * columns + column];
      });
    });
  }

  Builder& b_;
  const Instruction& in_;
  const DataType& type_;
};

void lower_store(Builder& b, const Instruction& in) {
  const Value matrix = b.value(in[1]);
  note_written(b, b.value(in[0]));
  b.emit_collective(matrix.type->matrix.scope,
                    [place = StridedPlace(b, in, 2), matrix](Team& team) {
                      const Pointer pointer = place.start.resolve(team, Direction::store);
                      store_with(team, matrix, [&](const Matrix& x) {
                        store(team.context, x, pointer, place.stride(team), place.layout);
                      });
                    });
}

void lower_coordinate(Builder& b, const Instruction& in) {
  const DataType& type = *b.value(in[0]).type;
  const Cell index = b.value(in[1]).cell;
  b.emit([&type, index, result = b.define(in).cell](Subgroup& s) {
    const std::uint32_t lanes = s.registers.lanes();
    const std::uint32_t first = type.matrix.scope == Scope::workgroup ? s.index() * lanes : 0;
    for (std::uint32_t axis = 0; axis < 2; ++axis) {
      LaneValues values;
      Mask undefined = s.registers[index].undefined;
      for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        const auto at = static_cast<std::uint32_t>(s.registers.element(index, lane).bits);
        const Element part = coordinate(type.matrix, type.lanes, first + lane, at)[axis];
        values[lane] = part.bits;
        undefined |= Mask{part.leeway.undefined} << lane;
      }
      s.registers.set_each(result + axis, values.data(), undefined, s.idle());
    }
  });
}

}  // namespace

bool lower_matrix(Builder& builder, const Instruction& in) {
  if (in.opcode == Op::OpCooperativeMatrixGetCoordinateEXT) {
    lower_coordinate(builder, in);
    return true;
  }
  if (in.opcode == Op::OpCooperativeMatrixStoreKHR) {
    lower_store(builder, in);
    return true;
  }
  if (in.opcode == Op::OpCooperativeMatrixLengthKHR) {
    builder.alias(in.result,
                  builder.constant(builder.type(in.type), builder.type(in[0]).lanes.length));
    return true;
  }
  return in.type != 0 && builder.type(in.type).is_matrix() && MatrixLowering(builder, in).lower();
}

}  // namespace coopref::spirv
