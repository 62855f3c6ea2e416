#include "emulator/matrix/scalar.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/exactness.h"

namespace coopref {
namespace {

Element integer_quotient(Context& context, Operator op, Type type, std::int64_t x, std::int64_t y) {
  if (y == 0 || (y == -1 && static_cast<double>(x) == lowest_value(type))) {
    context.report(Rule::integer_division, fmt::format("{} / {} has no value in {}", x, y, type));
    return Element::undefined();
  }
  return {static_cast<Bits>(op == Operator::divide ? x / y : x % y) & format_of(type).mask()};
}

Element apply_to_integers(Context& context, Operator op, Type type, Bits x, Bits y) {
  const Format& format = format_of(type);
  const std::int64_t a = to_integer(type, x);
  const std::int64_t b = to_integer(type, y);
  const auto wrap = [&](auto value) { return Element{static_cast<Bits>(value) & format.mask()}; };
  switch (op) {
    case Operator::add:
      return wrap(x + y);
    case Operator::subtract:
      return wrap(x - y);
    case Operator::multiply:
      return wrap(x * y);
    case Operator::divide:
    case Operator::remainder:
      return integer_quotient(context, op, type, a, b);
    case Operator::minimum:
      return wrap(std::min(a, b));
    case Operator::maximum:
      return wrap(std::max(a, b));
    case Operator::less:
      return {a < b};
    case Operator::equal:
      return {a == b};
    case Operator::bit_and:
      return {x & y};
    case Operator::bit_or:
      return {x | y};
    case Operator::bit_xor:
      return {x ^ y};
    case Operator::shift_left:
      return wrap(x << (y & (format.width - 1)));
    case Operator::shift_right:
      return wrap(a >> (y & (format.width - 1)));
  }
  return {};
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
void require_firm(Context& context, const Element& x) {
  if (x.leeway.bound != 0) {
    context.rely_on(context.summation_evidence, "the last bits of a multiply-add");
  }
}

Element select_float(Context& context, Operator op, const Element& x, const Element& y, double a,
                     double b) {
  if (std::isnan(a) || std::isnan(b)) {
    context.rely_on(Evidence::assumed, "the minimum or maximum of a NaN");
  } else if (a == b && x.bits != y.bits) {
    context.rely_unless_portable("the minimum or maximum of +0 and -0");
  }
  const bool second = std::isnan(a) || (op == Operator::minimum ? b < a : b > a);
  Element result = second ? y : x;
  result.leeway.bound = std::max(x.leeway.bound, y.leeway.bound);
  result.leeway.any_zero = (second ? b : a) == 0;
  return result;
}

Element apply_to_floats(Context& context, Operator op, Type type, const Element& x,
                        const Element& y) {
  const ArithmeticRule& rule = context.profile().arithmetic;
  double a = to_double(type, x.bits);
  double b = to_double(type, y.bits);
  if (!is_plain(type, a) || !is_plain(type, b)) {
    context.rely_on(rule.evidence, "arithmetic on a NaN, an infinity or a subnormal");
    a = flushed(rule.flushed, type, a);
    b = flushed(rule.flushed, type, b);
  }
  if (is_comparison(op)) {
    require_firm(context, x);
    require_firm(context, y);
    return {op == Operator::less ? a < b : a == b};
  }
  if (op == Operator::minimum || op == Operator::maximum) {
    return select_float(context, op, x, y, a, b);
  }

  // A double has over twice the digits of f32, so rounding to it first changes no result.
  const double da = x.leeway.bound;
  const double db = y.leeway.bound;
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
    context.rely_on(predicted ? rule.evidence : Evidence::assumed, "a division of floats");
  } else {
    if (op == Operator::subtract) b = -b;
    wide = a + b;
    spread = da + db;
    exact = wide - a == b && wide - b == a;
  }
  Bits bits = from_double(type, wide);
  double value = to_double(type, bits);
  if (!exact || value != wide || !is_plain(type, value)) {
    context.rely_on(rule.evidence, "the rounding of arithmetic");
    if (const double kept = flushed(rule.flushed, type, value); kept == 0) {
      bits = from_double(type, value = kept);
    }
  }
  return computed(type, bits, value, spread);
}

Element float_to_integer(Context& context, Type from, Type to, const Element& x) {
  require_firm(context, x);
  const double whole = std::trunc(to_double(from, x.bits));
  if (whole >= lowest_value(to) && whole <= highest_value(to)) {
    return {static_cast<Bits>(static_cast<std::int64_t>(whole)) & format_of(to).mask()};
  }
  context.report(Rule::float_to_integer,
                 fmt::format("{} has no value in {}", describe(from, x.bits), to));
  return Element::undefined();
}

Element to_float(Context& context, Type from, Type to, const Element& x, bool saturate) {
  const double source = to_double(from, x.bits);
  Bits bits = from_double(to, source);
  double value = to_double(to, bits);
  if (value == source && is_plain(to, value) && (!is_float(from) || is_plain(from, source))) {
    return computed(to, bits, value, x.leeway.bound);
  }

  const ConversionRule& rule = context.profile().conversion(from, to);
  context.rely_on(rule.evidence, "an inexact conversion");
  double wide = is_float(from) ? flushed(rule.flushed, from, source) : source;
  if (saturate) wide = std::clamp(wide, lowest_value(to), highest_value(to));
  if (to == Type::bf16) {
    // SPV_KHR_bfloat16 converts through binary32, so wider sources round twice.
    // Arithmetic leaves a NaN whose top bits are set, whatever its operands' were (seen on an
    // H200).
    const bool has_own_bits = from == Type::f32 && wide != 0 && !x.leeway.any_nan;
    const Bits single = has_own_bits ? x.bits : from_double(Type::f32, wide);
    bits = rule.keeps_top_bits ? single >> 16
                               : from_double(to, to_double(Type::f32, single), rule.rounding);
  } else {
    bits = from_double(to, wide, rule.rounding);
  }
  value = to_double(to, bits);
  if (const double kept = flushed(rule.flushed, to, value); kept == 0) {
    bits = from_double(to, value = kept);
  }
  return computed(to, bits, value, 0);
}

}  // namespace

Element apply(Context& context, Operator op, Type type, const Element& x, const Element& y) {
  if (x.leeway.undefined || y.leeway.undefined) return Element::undefined();
  return is_float(type) ? apply_to_floats(context, op, type, x, y)
                        : apply_to_integers(context, op, type, x.bits, y.bits);
}

Element negate(Context& context, Type type, const Element& x) {
  if (!is_float(type)) return apply(context, Operator::subtract, type, {}, x);
  if (x.leeway.undefined) return x;
  // Only the sign changes, so even a device that flushes subnormals keeps this one.
  const double value = to_double(type, x.bits);
  if (!is_plain(type, value)) {
    context.rely_on(context.profile().arithmetic.evidence,
                    "arithmetic on a NaN, an infinity or a subnormal");
  }
  return computed(type, x.bits ^ format_of(type).sign_bit(), -value, x.leeway.bound);
}

Element convert(Context& context, Type from, Type to, const Element& x, bool saturate) {
  if (from == to || x.leeway.undefined) return from == to ? x : Element::undefined();
  if (is_float(to)) return to_float(context, from, to, x, saturate);
  if (is_float(from)) return float_to_integer(context, from, to, x);
  return {static_cast<Bits>(to_integer(from, x.bits)) & format_of(to).mask()};
}

Leeway reinterpreted(Context& context, const Leeway& leeway) {
  if (leeway.any_nan) {
    context.rely_on(Evidence::assumed, "the bits of a computed NaN");
  } else if (leeway.bound != 0 || leeway.any_zero) {
    context.rely_on(std::max(context.summation_evidence, context.profile().arithmetic.evidence),
                    "the bits of a computed float");
  }
  return {.undefined = leeway.undefined};
}

}  // namespace coopref
