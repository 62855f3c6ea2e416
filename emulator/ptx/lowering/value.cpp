#include "emulator/ptx/lowering/builder.h"

namespace coopref::ptx {
namespace {

ScalarType integer_type(std::uint32_t width) { return {width > 32 ? Type::f64 : Type::u32, width}; }

Value on_integers(ScalarOp op, std::uint32_t width, std::initializer_list<Value> operands) {
  return compute({op, integer_type(operands.begin()->width), integer_type(width)}, operands);
}

std::optional<ScalarOperands> known_operands(std::initializer_list<Value> operands) {
  ScalarOperands values{};
  for (std::size_t i = 0; const Value& operand : operands) {
    if (operand.width != 0 && !operand.known()) return std::nullopt;
    values[i++] = operand.known().value_or(0);
  }
  return values;
}

/// Where one known operand decides the result, or leaves the other as it is.
std::optional<Value> simplified(ScalarOp op, const Value& x, const Value& y) {
  using enum ScalarOp;
  const std::optional<Bits> bits = y.known();
  if (bits == 0 && (op == bit_or || op == bit_xor || op == iadd || op == isubtract)) return x;
  if (bits == 0 && (op == bit_and || op == imultiply)) return y;
  if (bits == y.mask() && (op == bit_and || op == bit_or)) return op == bit_and ? x : y;
  if (bits == 1 && op == imultiply) return x;
  return std::nullopt;
}

Value shift_by_known(const Value& x, Bits count, ScalarOp op) {
  const bool is_signed = op == ScalarOp::sshift_right;
  if (count >= x.width) return is_signed ? shift_by_known(x, x.width - 1, op) : x.like(0);
  if (count == 0) return x;
  if (x.width <= 32) return on_integers(op, x.width, {x, x.builder->constant(count, 32)});
  const Value low = x.low(), high = x.high();
  if (op == ScalarOp::shift_left) {
    if (count >= 32) return joined(low.like(0), low << (count - 32));
    return joined(low << count, high << count | low >> (32 - count));
  }
  return joined(
      count >= 32 ? shift_by_known(high, count - 32, op) : low >> count | high << (32 - count),
      shift_by_known(high, count, op));
}

Value shifted(const Value& x, const Value& count, ScalarOp op) {
  if (const auto known = count.known()) return shift_by_known(x, *known, op);
  const Value last = count.like(x.width - 1);
  const Value result = on_integers(op, x.width, {x, apply(ScalarOp::umin, count, last)});
  return op == ScalarOp::sshift_right ? result : select(less(last, count), x.like(0), result);
}

}  // namespace

std::optional<Bits> Value::known() const {
  if (!halves[0].known || (width > 32 && !halves[1].known)) return std::nullopt;
  return *halves[0].known | (width > 32 ? Bits{*halves[1].known} << 32 : 0);
}

Value Value::like(Bits bits) const { return builder->constant(bits, width); }

Scalar Value::scalar() const { return width == 0 ? Scalar() : builder->place(*this); }

Value compute(const ScalarFunction& function, std::initializer_list<Value> operands) {
  Builder& b = *operands.begin()->builder;
  if (const auto values = known_operands(operands)) {
    return b.constant(function.bits(*values), function.to.width);
  }
  simt::Compute step{function};
  std::ranges::transform(operands, step.operands.begin(), &Value::scalar);
  const Value result = b.temporary(function.to.width);
  step.result = result.halves[0].at;
  b.emit(step);
  return result;
}

Value evaluate(std::function<Bits(const ScalarOperands&)> function, std::uint32_t width,
               std::initializer_list<Value> operands) {
  Builder& b = *operands.begin()->builder;
  if (const auto values = known_operands(operands)) return b.constant(function(*values), width);
  const Value result = b.temporary(width);
  step::Evaluate step{std::move(function), result.scalar()};
  std::ranges::transform(operands, step.operands.begin(), &Value::scalar);
  b.add(std::move(step));
  return result;
}

Value apply(ScalarOp op, const Value& x, const Value& y) {
  using enum ScalarOp;
  if (const auto result = simplified(op, x, y)) return *result;
  if (const auto result = op != isubtract ? simplified(op, y, x) : std::nullopt) return *result;
  // The machine's vector loops have 32 bits, but for sums and products.
  if (x.width > 32 && (op == bit_and || op == bit_or || op == bit_xor)) {
    return joined(apply(op, x.low(), y.low()), apply(op, x.high(), y.high()));
  }
  if (x.width > 32 && op == iequal) return equal(x.low(), y.low()) & equal(x.high(), y.high());
  if (x.width > 32 && op == isubtract) {
    return joined(x.low() - y.low(), x.high() - y.high() - resized(less(x.low(), y.low()), 32));
  }
  return on_integers(op, op >= iequal && op <= sless_equal ? 1 : x.width, {x, y});
}

Value select(const Value& condition, const Value& yes, const Value& no) {
  if (const auto known = condition.known()) return *known != 0 ? yes : no;
  if (yes.known() && yes.known() == no.known()) return yes;
  if (yes.width <= 32) return on_integers(ScalarOp::select, yes.width, {condition, yes, no});
  return joined(select(condition, yes.low(), no.low()), select(condition, yes.high(), no.high()));
}

Value less(const Value& x, const Value& y, bool is_signed) {
  if (x.width <= 32) return apply(is_signed ? ScalarOp::sless : ScalarOp::uless, x, y);
  return select(equal(x.high(), y.high()), less(x.low(), y.low()),
                less(x.high(), y.high(), is_signed));
}

Value resized(const Value& x, std::uint32_t width, bool is_signed) {
  if (width == x.width) return x;
  if (width > 32) {
    const Value low = resized(x, 32, is_signed);
    return is_signed ? on_integers(ScalarOp::sign_extend, 64, {low}) : joined(low, low.like(0));
  }
  if (width > x.width && is_signed) return on_integers(ScalarOp::sign_extend, width, {x});
  Value result = width < x.low().width ? x.low() & simt::first_lanes(width) : x.low();
  result.width = width;
  return result;
}

Value field(const Value& x, std::uint32_t offset, std::uint32_t width) {
  if (offset >= 32) return field(x.high(), offset - 32, width);
  Value result = (offset + width > 32 ? x : x.low()) >> offset;
  if (offset + width != result.width || width > 32) return resized(result, width);
  result.width = width;
  return result;
}

Value joined(const Value& low, const Value& high) {
  if (low.width == 32) return {low.builder, 64, {low.halves[0], high.halves[0]}};
  const std::uint32_t width = low.width + high.width;
  return resized(low, width) | resized(high, width) << low.width;
}

Value shifted_left(const Value& x, const Value& count) {
  return shifted(x, count, ScalarOp::shift_left);
}

Value shifted_right(const Value& x, const Value& count, bool is_signed) {
  return shifted(x, count, is_signed ? ScalarOp::sshift_right : ScalarOp::ushift_right);
}

Value operator<<(const Value& x, std::uint32_t count) {
  return shift_by_known(x, count, ScalarOp::shift_left);
}

Value operator>>(const Value& x, std::uint32_t count) {
  return shift_by_known(x, count, ScalarOp::ushift_right);
}

}  // namespace coopref::ptx
