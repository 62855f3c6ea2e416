#include "device_runners/vulkan/stand_ins.h"

#include "emulator/program/walk.h"

namespace coopref {
namespace {

Expr float_constant(Type type, double value) {
  return expr::constant(type, from_double(type, value));
}

Expr bitcast_to(Type type, Expr x) { return expr::unary(Expr::Kind::bitcast, type, std::move(x)); }

Expr masked_bits(Expr x, std::uint32_t mask) {
  return expr::binary(Operator::bit_and, bitcast_to(Type::u32, std::move(x)), expr::u32(mask));
}

/// The value of a tf32, which ignores the low 13 of its 32 bits.
Expr value_of_tf32(Expr x) { return bitcast_to(Type::f32, masked_bits(std::move(x), 0xffffe000)); }

/// The f32 that holds the tf32 nearest to an f64, with ties to even.
Expr nearest_tf32(const Expr& x) {
  using enum Operator;
  using expr::binary;
  const Expr single = expr::converted(Type::f32, x);
  // The power of two at or below x, within the range of normal values.
  const Expr exponent =
      binary(minimum, binary(maximum, masked_bits(single, 0x7f800000), expr::u32(0x00800000)),
             expr::u32(0x7f000000));
  // The last bit of an f64 of this size is worth as much as the last bit of the tf32.
  const Expr large = binary(multiply, expr::converted(Type::f64, bitcast_to(Type::f32, exponent)),
                            float_constant(Type::f64, 0x1.8p42));
  const Expr rounded = expr::converted(Type::f32, binary(subtract, binary(add, x, large), large));
  // The difference has lost the sign of a zero.
  return bitcast_to(
      Type::f32, binary(bit_or, bitcast_to(Type::u32, rounded), masked_bits(single, 0x80000000)));
}

/// A NaN stays one. `limit` is a value of x's own type.
Expr clamped_float(const Expr& x, double limit) {
  const Type compared = has_arithmetic(x.type) ? x.type : Type::f32;
  const Expr value = expr::converted(compared, x);
  const Expr above = expr::binary(Operator::less, float_constant(compared, limit), value);
  const Expr below = expr::binary(Operator::less, value, float_constant(compared, -limit));
  return expr::select(above, float_constant(x.type, limit),
                      expr::select(below, float_constant(x.type, -limit), x));
}

void replace_tf32_conversions(Expr& node) {
  for (Expr& operand : node.operands) replace_tf32_conversions(operand);
  if (node.kind != Expr::Kind::convert) return;
  const Expr x = node.operands[0];
  if (x.type == node.type) return;
  if (x.type == Type::tf32) node = expr::converted(node.type, value_of_tf32(x));
  // The cast keeps the type until all of tf32 goes, so that a conversion around this one sees it.
  if (node.type == Type::tf32)
    node = bitcast_to(Type::tf32, nearest_tf32(expr::converted(Type::f64, x)));
}

class StandIns {
 public:
  explicit StandIns(Program& program) : program_(program) {}

  void apply() {
    for (Function& function : program_.functions) replace_tf32_conversions(function.body);
    rewrite(program_.body);
    const auto rename = [](Type& type) { type = type == Type::tf32 ? Type::f32 : type; };
    for (Array& array : program_.arrays) rename(array.scalar);
    for (MatrixVariable& matrix : program_.matrices) rename(matrix.type.component);
    for (Function& function : program_.functions) {
      for (Type& type : function.parameters) rename(type);
      if (function.record) rename(function.record->scalar);
    }
    for_each_expression(program_, [&](Expr& node) { rename(node.type); });
  }

 private:
  void rewrite(Block& block) {
    for (Statement& statement : std::exchange(block, {})) {
      const auto parts = parts_of(statement);
      for (Block* inner : parts.blocks) rewrite(*inner);
      for (Expr* expr : parts.expressions) replace_tf32_conversions(*expr);
      block_ = &block;
      block.push_back(std::visit([&](auto& operation) -> Statement { return last_step(operation); },
                                 statement));
    }
  }

  Type component(MatrixId id) const { return program_[id].component; }

  MatrixId declare(const MatrixType& type) {
    program_.matrices.push_back({type});
    return {static_cast<std::uint32_t>(program_.matrices.size() - 1)};
  }

  op::PerComponent each_component(MatrixId result, std::vector<MatrixId> sources, Expr body) {
    program_.functions.push_back({std::vector(sources.size(), component(result)), std::move(body)});
    return {
        result, {static_cast<std::uint32_t>(program_.functions.size() - 1)}, std::move(sources)};
  }

  /// A new matrix of the source's type, with `function(x)` for each of its components.
  template <class Map>
  MatrixId mapped(MatrixId source, const Map& function) {
    const MatrixId result = declare(MatrixType(program_[source]));
    block_->emplace_back(
        each_component(result, {source}, function(expr::argument(0, component(source)))));
    return result;
  }

  /// The matrix, so that an f32 in place of a tf32 has the same value.
  MatrixId valued(MatrixId id) {
    return component(id) == Type::tf32 ? mapped(id, value_of_tf32) : id;
  }

  // Each of these emits any steps that come first, and returns the statement that ends them.

  Statement last_step(const auto& operation) { return operation; }

  Statement last_step(op::MulAdd product) {
    product.a = valued(product.a);
    product.b = valued(product.b);
    return product;
  }

  Statement last_step(op::Arithmetic arithmetic) {
    if (component(arithmetic.result) != Type::f64) return arithmetic;
    return each_component(arithmetic.result, {arithmetic.x, arithmetic.y},
                          expr::binary(arithmetic.operation, expr::argument(0, Type::f64),
                                       expr::argument(1, Type::f64)));
  }

  Statement last_step(op::Negate negation) {
    if (component(negation.result) != Type::f64) return negation;
    return each_component(negation.result, {negation.source},
                          expr::unary(Expr::Kind::negate, Type::f64, expr::argument(0, Type::f64)));
  }

  Statement last_step(op::Convert conversion) {
    const Type from = component(conversion.source), to = component(conversion.result);
    if (from == to) return conversion;
    MatrixId& source = conversion.source;
    source = valued(source);
    if (to == Type::tf32) {
      // Every value of every type is an f64, so this rounds once.
      MatrixType wide = program_[source];
      wide.component = Type::f64;
      const MatrixId exact = declare(wide);
      block_->emplace_back(op::Convert{exact, source});
      source =
          mapped(exact, [](const Expr& x) { return expr::converted(x.type, nearest_tf32(x)); });
    }
    if (conversion.saturating && (from == Type::f64 || (is_float(from) && size_of(from) == 1))) {
      conversion.saturating = false;
      if (highest_value(from) > highest_value(to))
        source = mapped(source, [&](const Expr& x) { return clamped_float(x, highest_value(to)); });
    }
    return conversion;
  }

  Statement last_step(op::Transpose transposition) {
    const Type from = component(transposition.source), to = component(transposition.result);
    const auto is_plain = [](Type type) { return type != Type::f64 && type != Type::tf32; };
    if (from == to || (is_plain(from) && is_plain(to))) return transposition;
    MatrixType type = program_[transposition.result];
    type.component = from;
    const MatrixId transposed = declare(type);
    block_->emplace_back(op::Transpose{transposed, transposition.source});
    return last_step(op::Convert{transposition.result, transposed});
  }

  // A device may pass over a vector decoder anyway.
  Statement last_step(op::LoadTensor load) {
    if (component(load.result) == Type::f64) load.vector_width.reset();
    return load;
  }

  Program& program_;
  Block* block_ = nullptr;
};

}  // namespace

Case with_stand_ins(Case test) {
  StandIns(test.program).apply();
  return test;
}

}  // namespace coopref
