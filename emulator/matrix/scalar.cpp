#include "emulator/matrix/scalar.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/exactness.h"
#include "emulator/matrix/scalar_function.h"

namespace coopref {
namespace {

ScalarOp operation_for(Operator op, Type type) {
  using enum ScalarOp;
  const auto by_kind = [&](ScalarOp on_floats, ScalarOp on_signed, ScalarOp on_unsigned) {
    return is_float(type) ? on_floats : is_signed_integer(type) ? on_signed : on_unsigned;
  };
  // clang-format off
  switch (op) {
    case Operator::add: return by_kind(fadd, iadd, iadd);
    case Operator::subtract: return by_kind(fsubtract, isubtract, isubtract);
    case Operator::multiply: return by_kind(fmultiply, imultiply, imultiply);
    case Operator::divide: return by_kind(fdivide, sdivide, udivide);
    case Operator::minimum: return by_kind(fmin, smin, umin);
    case Operator::maximum: return by_kind(fmax, smax, umax);
    case Operator::less: return by_kind(fless, sless, uless);
    case Operator::equal: return by_kind(fequal, iequal, iequal);
    case Operator::remainder: return by_kind(fremainder, sremainder, uremainder);
    case Operator::bit_and: return bit_and;
    case Operator::bit_or: return bit_or;
    case Operator::bit_xor: return bit_xor;
    case Operator::shift_left: return shift_left;
    case Operator::shift_right: break;
  }
  // clang-format on
  return is_signed_integer(type) ? sshift_right : ushift_right;
}

ScalarFunction function_for(const Profile& profile, Operator op, Type type) {
  ScalarType scalar = ScalarType::of(type);
  scalar.flush = std::ranges::count(profile.arithmetic.flushed, type) > 0;
  return {operation_for(op, type), scalar, is_comparison(op) ? ScalarType{} : scalar};
}

ScalarFunction conversion_for(const Profile& profile, Type from, Type to, bool saturate) {
  using enum ScalarOp;
  const ScalarOp op = is_float(to) ? convert_by_rule
                      : is_float(from)
                          ? (is_signed_integer(to) ? float_to_signed : float_to_unsigned)
                      : is_signed_integer(from) ? sign_extend
                                                : zero_extend;
  ScalarFunction function{op, ScalarType::of(from), ScalarType::of(to),
                          &profile.conversion(from, to)};
  function.to.saturate = saturate;
  return function;
}

/// Operands that give no value break a rule, and leave the result undefined.
Element checked(Context& context, const ScalarFunction& function, const ScalarOperands& operands) {
  if (const auto bits = function.value(operands)) return {*bits};
  context.enforce(function.breach(operands));
  return {function.bits(operands), {.undefined = true}};
}

double flushed(const std::vector<Type>& types, Type type, double value) {
  const bool flush = is_subnormal(type, value) && std::ranges::count(types, type) > 0;
  return flush ? std::copysign(0.0, value) : value;
}

/// A float that was computed, not moved. `spread` is how far its operands' bounds can move it.
Element computed(Type type, Bits bits, double value, double spread) {
  // Operands that are off also make the operation itself round.
  const double rounding = spread == 0 ? 0 : (std::abs(value) + spread) * epsilon(type);
  return {bits, {static_cast<float>(spread + rounding), value == 0, std::isnan(value)}};
}

/// A value with a bound decides something discrete, so only the profile's own sum will do.
void require_error_free(Context& context, const Element& x) {
  if (x.tolerance.bound != 0) {
    context.depend_on(context.summation_evidence, "the last bits of a multiply-add");
  }
}

/// Unlike ScalarOp::fmin and fmax, it hands on one operand whole, with its tolerance.
Element select_float(Context& context, Operator op, const Element& x, const Element& y, double a,
                     double b) {
  if (std::isnan(a) || std::isnan(b)) {
    context.depend_on(Evidence::assumed, "the minimum or maximum of a NaN");
  } else if (a == b && x.bits != y.bits) {
    context.depend_unless_portable("the minimum or maximum of +0 and -0");
  }
  const bool second = std::isnan(a) || (op == Operator::minimum ? b < a : b > a);
  Element result = second ? y : x;
  result.tolerance.bound = std::max(x.tolerance.bound, y.tolerance.bound);
  result.tolerance.any_zero = (second ? b : a) == 0;
  return result;
}

/// Finds how far a device may differ from `bits`, the result.
Element with_tolerance(Context& context, Operator op, Type type, const Element& x, const Element& y,
                       Bits bits) {
  const ArithmeticRule& rule = context.profile().arithmetic;
  double a = to_double(type, x.bits);
  double b = to_double(type, y.bits);
  if (!is_plain(type, a) || !is_plain(type, b)) {
    context.depend_on(rule.evidence, "arithmetic on a NaN, an infinity or a subnormal");
    a = flushed(rule.flushed, type, a);
    b = flushed(rule.flushed, type, b);
  }
  if (is_comparison(op)) {
    require_error_free(context, x);
    require_error_free(context, y);
    return {bits};
  }
  if (op == Operator::minimum || op == Operator::maximum) {
    return select_float(context, op, x, y, a, b);
  }

  const double da = x.tolerance.bound;
  const double db = y.tolerance.bound;
  double wide = 0;
  double spread = 0;
  bool exact = false;
  if (op == Operator::multiply) {
    wide = a * b;
    spread = da + db == 0 ? 0 : std::abs(a) * db + std::abs(b) * da + da * db;
    exact = type != Type::f64 || (std::fma(a, b, -wide) == 0 && (wide != 0 || a == 0 || b == 0));
  } else if (op == Operator::divide) {
    wide = a / b;
    const bool predicted = rule.exact_division || has_exact_reciprocal(type, b);
    context.depend_on(predicted ? rule.evidence : Evidence::assumed, "a division of floats");
  } else {
    if (op == Operator::subtract) b = -b;
    wide = a + b;
    spread = da + db;
    exact = wide - a == b && wide - b == a;
  }
  const double value = to_double(type, bits);
  if (!exact || value != wide || !is_plain(type, value)) {
    context.depend_on(rule.evidence, "the rounding of arithmetic");
  }
  return computed(type, bits, value, spread);
}

Element to_float(Context& context, const ScalarFunction& function, const Element& x) {
  const Type from = function.from.format, to = function.to.format;
  const Bits bits =
      convert_by_rule(*function.rule, from, to, x.bits, function.to.saturate, !x.tolerance.any_nan);
  const double source = to_double(from, x.bits), value = to_double(to, bits);
  if (value == source && is_plain(to, value) && (!is_float(from) || is_plain(from, source))) {
    return computed(to, bits, value, x.tolerance.bound);
  }
  context.depend_on(function.rule->evidence, "an inexact conversion");
  return computed(to, bits, value, 0);
}

}  // namespace

Element apply(Context& context, Operator op, Type type, const Element& x, const Element& y) {
  const ScalarFunction function = function_for(context.profile(), op, type);
  const bool shifts = op == Operator::shift_left || op == Operator::shift_right;
  const ScalarOperands operands = {x.bits, shifts ? y.bits % function.from.width : y.bits};
  if (x.tolerance.undefined || y.tolerance.undefined) {
    return {function.bits(operands), {.undefined = true}};
  }
  if (!is_float(type)) return checked(context, function, operands);
  return with_tolerance(context, op, type, x, y, function.bits(operands));
}

Element negate(Context& context, Type type, const Element& x) {
  if (!is_float(type)) return apply(context, Operator::subtract, type, {}, x);
  // Only the sign changes, so even a device that flushes subnormals keeps this one.
  const Bits bits = x.bits ^ format_of(type).sign_bit();
  if (x.tolerance.undefined) return {bits, x.tolerance};
  const double value = to_double(type, bits);
  if (!is_plain(type, value)) {
    context.depend_on(context.profile().arithmetic.evidence,
                      "arithmetic on a NaN, an infinity or a subnormal");
  }
  return computed(type, bits, value, x.tolerance.bound);
}

Element approximate(Context& context, FormulaFunction function, Type type,
                    std::span<const Element> operands) {
  const Profile& profile = context.profile();
  const auto formula = profile.compiler.in_cases.find({function, type});
  const bool is_known = formula != profile.compiler.in_cases.end();
  context.depend_on(is_known ? profile.compiler.evidence : Evidence::assumed,
                    "an approximate function");
  std::vector<Bits> values;
  bool undefined = false;
  for (const Element& operand : operands) {
    require_error_free(context, operand);
    undefined = undefined || operand.tolerance.undefined;
    values.push_back(operand.bits);
  }
  const auto scalar = [&](Type of) {
    ScalarType result = ScalarType::of(of);
    result.flush = profile.compiler.flushes(of, profile.compiler.offered).value_or(false);
    return result;
  };
  if (!is_known) {
    values.push_back(ScalarFunction{operation_of(function), scalar(type), scalar(type)}.bits(
        {values.front(), values.back()}));
  }
  while (is_known && values.size() < formula->second.steps.size()) {
    const auto& steps = formula->second.steps;
    const Formula::Step& step = steps[values.size()];
    ScalarOperands given{};
    std::ranges::transform(step.operands, given.begin(), [&](auto id) { return values[id]; });
    values.push_back(
        step.op == Formula::Op::number
            ? from_double(step.type, step.number)
            : function_for(profile, step, scalar(steps[step.operands[0]].type), scalar(step.type))
                  .bits(given));
  }
  if (undefined) return {values.back(), {.undefined = true}};
  return computed(type, values.back(), to_double(type, values.back()), 0);
}

Element convert(Context& context, Type from, Type to, const Element& x, bool saturate) {
  if (from == to) return x;
  const ScalarFunction function = conversion_for(context.profile(), from, to, saturate);
  if (x.tolerance.undefined) return {function.bits({x.bits}), {.undefined = true}};
  if (is_float(to)) return to_float(context, function, x);
  require_error_free(context, x);
  return checked(context, function, {x.bits});
}

Tolerance reinterpreted(Context& context, const Tolerance& tolerance) {
  if (tolerance.any_nan) {
    context.depend_on(Evidence::assumed, "the bits of a computed NaN");
  } else if (tolerance.bound != 0 || tolerance.any_zero) {
    context.depend_on(std::max(context.summation_evidence, context.profile().arithmetic.evidence),
                      "the bits of a computed float");
  }
  return {.undefined = tolerance.undefined};
}

}  // namespace coopref
