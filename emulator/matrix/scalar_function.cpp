#include "emulator/matrix/scalar_function.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "emulator/matrix/exactness.h"

namespace coopref {
namespace {
namespace scalars {

using Kernel = void (*)(const ScalarFunction&, ScalarBatch&);
using F = double;
using Doubles = std::array<F, ScalarBatch::capacity>;
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// Both readings of an integer's bits.
struct Int {
  Bits u;
  std::int64_t s;
  std::uint32_t width;
};

/// A result that may have no meaning.
template <class T>
struct Partial {
  T value;
  bool has_value;
};
using PartialBits = Partial<Bits>;

template <class Function, class X>
constexpr std::size_t arity_of = std::is_invocable_v<Function, X>         ? 1
                                 : std::is_invocable_v<Function, X, X>    ? 2
                                 : std::is_invocable_v<Function, X, X, X> ? 3
                                                                          : 4;

template <std::size_t N, class Function, class Operand>
auto call(Function f, Operand operand) {
  if constexpr (N == 1) return f(operand(0));
  if constexpr (N == 2) return f(operand(0), operand(1));
  if constexpr (N == 3) return f(operand(0), operand(1), operand(2));
  if constexpr (N == 4) return f(operand(0), operand(1), operand(2), operand(3));
}

template <class T>
T take(ScalarBatch&, std::uint32_t, T result) {
  return result;
}
template <class T>
T take(ScalarBatch& batch, std::uint32_t i, Partial<T> result) {
  batch.without_value |= std::uint64_t{!result.has_value} << i;
  return result.value;
}

/// The result is cut to its type's width.
template <auto Function>
void on_integers(const ScalarFunction& function, ScalarBatch& batch) {
  const ScalarType from = function.from;
  const Bits mask = function.to.mask();
  const auto in = batch.in;
  Bits* out = batch.out;
  for (std::uint32_t i = 0, count = batch.count; i < count; ++i) {
    const auto result = call<arity_of<decltype(Function), Int>>(
        Function, [&](int k) { return Int{in[k][i], from.signed_value(in[k][i]), from.width}; });
    out[i] = static_cast<Bits>(take(batch, i, result)) & mask;
  }
}

F flushed(Type format, F value) {
  return is_subnormal(format, value) ? std::copysign(0.0, value) : value;
}

void decode(const ScalarType& type, const Bits* bits, Doubles& values, std::uint32_t count) {
  if (type.format == Type::f32) {
    for (std::uint32_t i = 0; i < count; ++i) {
      values[i] = std::bit_cast<float>(static_cast<std::uint32_t>(bits[i]));
    }
  } else {
    for (std::uint32_t i = 0; i < count; ++i) values[i] = to_double(type.format, bits[i]);
  }
  for (std::uint32_t i = 0; type.flush && i < count; ++i) {
    values[i] = flushed(type.format, values[i]);
  }
}

void encode(const ScalarType& type, const Doubles& values, Bits* bits, std::uint32_t count) {
  const Type format = type.format;
  if (format == Type::f32 && type.rounding == Rounding::nearest_even) {
    static const Bits nan = default_nan(Type::f32);
    for (std::uint32_t i = 0; i < count; ++i) {
      bits[i] =
          std::isnan(values[i]) ? nan : std::bit_cast<std::uint32_t>(static_cast<float>(values[i]));
    }
  } else {
    const F limit = type.saturate ? highest_value(format) : INFINITY;
    for (std::uint32_t i = 0; i < count; ++i) {
      bits[i] = from_double(format, std::clamp(values[i], -limit, limit), type.rounding);
    }
  }
  for (std::uint32_t i = 0; type.flush && i < count; ++i) {
    if (is_subnormal(format, to_double(format, bits[i]))) bits[i] &= format_of(format).sign_bit();
  }
}

/// A double has over twice the digits of f32, so that rounding a sum, product, quotient or root to
/// it first changes no result that is rounded to nearest.
template <auto Function>
void on_floats(const ScalarFunction& function, ScalarBatch& batch) {
  constexpr std::size_t operands = arity_of<decltype(Function), F>;
  std::array<Doubles, operands> in;
  for (std::size_t k = 0; k < operands; ++k) decode(function.from, batch.in[k], in[k], batch.count);
  const auto result = [&](std::uint32_t i) {
    return take(batch, i, call<operands>(Function, [&](int k) { return in[k][i]; }));
  };
  if constexpr (std::is_same_v<decltype(result(0)), bool>) {
    for (std::uint32_t i = 0; i < batch.count; ++i) batch.out[i] = result(i);
  } else {
    for (std::uint32_t i = 0; i < batch.count; ++i) in[0][i] = result(i);
    encode(function.to, in[0], batch.out, batch.count);
  }
}

constexpr Bits low_bits(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }
std::int64_t top_bit(Bits x) { return static_cast<std::int64_t>(std::bit_width(x)) - 1; }

Bits reversed(Int x) {
  Bits result = 0;
  for (std::uint32_t i = 0; i < x.width; ++i) result = result << 1 | (x.u >> i & 1);
  return result;
}

PartialBits shifted(Int x, Int count, Bits result) {
  return {count.u < x.width ? result : 0, count.u < x.width};
}

bool holds_field(Int base, Int offset, Int count) {
  return count.u <= base.width && offset.u <= base.width - count.u;
}

template <bool Signed>
PartialBits field(Int base, Int offset, Int count) {
  if (!holds_field(base, offset, count) || count.u == 0) {
    return {0, holds_field(base, offset, count)};
  }
  const Bits bits = base.u >> offset.u & low_bits(count.u);
  return {Signed && bits >> (count.u - 1) != 0 ? bits | ~low_bits(count.u) : bits, true};
}

PartialBits with_field(Int base, Int insert, Int offset, Int count) {
  if (!holds_field(base, offset, count)) return {0, false};
  if (count.u == 0) return {base.u, true};
  const Bits mask = low_bits(count.u) << offset.u;
  return {(base.u & ~mask) | (insert.u << offset.u & mask), true};
}

bool divides(bool is_signed, Int x, Int y) {
  const bool overflows = is_signed && y.s == -1 && x.u == Bits{1} << (x.width - 1);
  return y.u != 0 && !overflows;
}

template <bool Signed, auto Function>
PartialBits divided(Int x, Int y) {
  const bool has_value = divides(Signed, x, y);
  return {has_value ? static_cast<Bits>(Function(x, y)) : 0, has_value};
}

Bits signed_saturating_sum(Int x, Int y) {
  const Wide highest = low_bits(x.width - 1);
  return static_cast<Bits>(std::clamp(Wide{x.s} + y.s, -highest - 1, highest));
}

template <class T>
PartialBits clamped_integer(T x, T low, T high) {
  return {static_cast<Bits>(std::min(std::max(x, low), high)), low <= high};
}

/// Whether the true result of an operation that wraps lies outside its type.
bool wraps(const ScalarFunction& function, Bits first, Bits second, bool is_signed) {
  const auto read = [&](Bits bits) {
    return is_signed ? Wide{function.from.signed_value(bits)} : Wide{bits};
  };
  const Wide x = read(first), y = read(second);
  Wide exact = 0;
  if (function.op == ScalarOp::inegate) exact = -x;
  if (function.op == ScalarOp::iadd) exact = x + y;
  if (function.op == ScalarOp::isubtract) exact = x - y;
  if (function.op == ScalarOp::imultiply && __builtin_mul_overflow(x, y, &exact)) return true;
  if (function.op == ScalarOp::shift_left && second < function.from.width) exact = x << second;
  return exact != read(static_cast<Bits>(exact) & function.from.mask());
}

template <bool Signed>
void to_whole(const ScalarFunction& function, ScalarBatch& batch) {
  const F end = power_of_two(static_cast<int>(function.to.width) - Signed);
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    const F whole = std::trunc(to_double(function.from.format, batch.in[0][i]));
    const bool fits = whole >= (Signed ? -end : 0) && whole < end;
    const Bits bits = !fits    ? 0
                      : Signed ? static_cast<Bits>(static_cast<std::int64_t>(whole))
                               : static_cast<Bits>(whole);
    batch.out[i] = take(batch, i, PartialBits{bits & function.to.mask(), fits});
  }
}

template <bool Signed>
void from_whole(const ScalarFunction& function, ScalarBatch& batch) {
  Doubles values;
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    const std::int64_t value = function.from.signed_value(batch.in[0][i]);
    const bool negative = Signed && value < 0;
    Bits magnitude = negative ? -static_cast<Bits>(value) : batch.in[0][i];
    // One sticky bit stands for those that a double lacks, so that only the last step rounds.
    if (magnitude >> 53 != 0 && function.to.format != Type::f64) {
      magnitude = (magnitude | ((magnitude & 0x7FF) + 0x7FF)) & ~Bits{0x7FF};
    }
    values[i] = negative ? -static_cast<F>(magnitude) : static_cast<F>(magnitude);
  }
  encode(function.to, values, batch.out, batch.count);
}

void by_rule(const ScalarFunction& function, ScalarBatch& batch) {
  for (std::uint32_t i = 0; i < batch.count; ++i) {
    batch.out[i] = convert_by_rule(*function.rule, function.from.format, function.to.format,
                                   batch.in[0][i], function.to.saturate);
  }
}

void by_unit(const ScalarFunction& function, ScalarBatch& batch) {
  std::copy_n(batch.in[0], batch.count, batch.out);
  function.unit->apply(function.approximation, function.to.format, {batch.out, batch.count});
}

F quantized_to_f16(F x) {
  return flushed(Type::f16, to_double(Type::f16, from_double(Type::f16, x)));
}

/// The sum with its last bit set if it is inexact, so that it can be rounded again in any mode.
F odd_sum(F x, F y) {
  const F sum = x + y, part = sum - x;
  const F error = (x - (sum - part)) + (y - part);
  const bool stays = error == 0 || !std::isfinite(sum) || (std::bit_cast<Bits>(sum) & 1) != 0;
  return stays ? sum : std::nextafter(sum, error * INFINITY);
}

template <int Sign>
void add(const ScalarFunction& function, ScalarBatch& batch) {
  if (function.to.rounding == Rounding::nearest_even) {
    return on_floats<[](F x, F y) { return x + Sign * y; }>(function, batch);
  }
  on_floats<[](F x, F y) { return odd_sum(x, Sign * y); }>(function, batch);
}

void fused_multiply_add(const ScalarFunction& function, ScalarBatch& batch) {
  if (function.to.format == Type::f64) {
    return on_floats<[](F x, F y, F z) { return std::fma(x, y, z); }>(function, batch);
  }
  on_floats<[](F x, F y, F z) { return odd_sum(x * y, z); }>(function, batch);
}

F float_modulo(F x, F y) {
  const F remainder = std::fmod(x, y);
  return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

/// A NaN loses, and -0 is less than +0.
F minimum(F x, F y) { return std::isnan(x) || y < x || (y == x && std::signbit(y)) ? y : x; }
F maximum(F x, F y) { return -minimum(-x, -y); }
F clamped(F x, F low, F high) { return minimum(maximum(x, low), high); }

F smoothed(F low, F high, F x) {
  const F t = clamped((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

F fraction_of(F x) {
  F whole = 0;
  return std::modf(x, &whole);
}
F exponent_of(F x) { return x == 0 || !std::isfinite(x) ? 0 : std::logb(x) + 1; }
F scaled(F x, F power) { return std::ldexp(x, static_cast<int>(clamped(power, -4096, 4096))); }

// clang-format off
Kernel kernel_of(ScalarOp op) {
  using enum ScalarOp;
  switch (op) {
    case bit_not: return on_integers<[](Int x) { return ~x.u; }>;
    case bit_and: return on_integers<[](Int x, Int y) { return x.u & y.u; }>;
    case bit_or: return on_integers<[](Int x, Int y) { return x.u | y.u; }>;
    case bit_xor: return on_integers<[](Int x, Int y) { return x.u ^ y.u; }>;
    case select: return on_integers<[](Int test, Int x, Int y) { return test.u != 0 ? x.u : y.u; }>;
    case zero_extend: return on_integers<[](Int x) { return x.u; }>;
    case sign_extend: return on_integers<[](Int x) { return x.s; }>;
    case bit_reverse: return on_integers<reversed>;
    case shift_left: return on_integers<[](Int x, Int n) { return shifted(x, n, x.u << n.u % 64); }>;
    case ushift_right: return on_integers<[](Int x, Int n) { return shifted(x, n, x.u >> n.u % 64); }>;
    case sshift_right: return on_integers<[](Int x, Int n) { return shifted(x, n, x.s >> n.u % 64); }>;
    case uextract: return on_integers<field<false>>;
    case sextract: return on_integers<field<true>>;
    case insert: return on_integers<with_field>;

    case inegate: return on_integers<[](Int x) { return -x.u; }>;
    case iadd: return on_integers<[](Int x, Int y) { return x.u + y.u; }>;
    case isubtract: return on_integers<[](Int x, Int y) { return x.u - y.u; }>;
    case imultiply: return on_integers<[](Int x, Int y) { return x.u * y.u; }>;
    case udivide: return on_integers<divided<false, [](Int x, Int y) { return x.u / y.u; }>>;
    case sdivide: return on_integers<divided<true, [](Int x, Int y) { return x.s / y.s; }>>;
    case uremainder: return on_integers<divided<false, [](Int x, Int y) { return x.u % y.u; }>>;
    case sremainder: return on_integers<divided<true, [](Int x, Int y) { return x.s % y.s; }>>;
    case smodulo:
      return on_integers<divided<true, [](Int x, Int y) { return (Wide{x.s % y.s} + y.s) % y.s; }>>;
    case ucarry: return on_integers<[](Int x, Int y) { return low_bits(x.width) - x.u < y.u; }>;
    case uhigh_product:
      return on_integers<[](Int x, Int y) { return (UnsignedWide{x.u} * y.u >> x.width); }>;
    case shigh_product: return on_integers<[](Int x, Int y) { return (Wide{x.s} * y.s >> x.width); }>;
    case usaturating_add:
      return on_integers<[](Int x, Int y) { return x.u + std::min(y.u, low_bits(x.width) - x.u); }>;
    case ssaturating_add: return on_integers<signed_saturating_sum>;
    case iequal: return on_integers<[](Int x, Int y) { return x.u == y.u; }>;
    case inot_equal: return on_integers<[](Int x, Int y) { return x.u != y.u; }>;
    case uless: return on_integers<[](Int x, Int y) { return x.u < y.u; }>;
    case sless: return on_integers<[](Int x, Int y) { return x.s < y.s; }>;
    case uless_equal: return on_integers<[](Int x, Int y) { return x.u <= y.u; }>;
    case sless_equal: return on_integers<[](Int x, Int y) { return x.s <= y.s; }>;
    case sabs: return on_integers<[](Int x) { return x.s < 0 ? -x.u : x.u; }>;
    case ssign: return on_integers<[](Int x) { return 0 < x.s ? 1 : x.s < 0 ? -1 : 0; }>;
    case umin: return on_integers<[](Int x, Int y) { return std::min(x.u, y.u); }>;
    case smin: return on_integers<[](Int x, Int y) { return std::min(x.s, y.s); }>;
    case umax: return on_integers<[](Int x, Int y) { return std::max(x.u, y.u); }>;
    case smax: return on_integers<[](Int x, Int y) { return std::max(x.s, y.s); }>;
    case uclamp: return on_integers<[](Int x, Int l, Int h) { return clamped_integer(x.u, l.u, h.u); }>;
    case sclamp: return on_integers<[](Int x, Int l, Int h) { return clamped_integer(x.s, l.s, h.s); }>;
    case bit_count: return on_integers<[](Int x) { return std::popcount(x.u); }>;
    case lowest_bit: return on_integers<[](Int x) { return top_bit(x.u & -x.u); }>;
    case uhighest_bit: return on_integers<[](Int x) { return top_bit(x.u); }>;
    case shighest_bit: return on_integers<[](Int x) { return top_bit(x.s < 0 ? ~x.s : x.s); }>;

    case float_to_unsigned: return to_whole<false>;
    case float_to_signed: return to_whole<true>;
    case unsigned_to_float: return from_whole<false>;
    case signed_to_float: return from_whole<true>;
    case float_to_float: return on_floats<[](F x) { return x; }>;
    case convert_by_rule: return by_rule;
    case quantize_to_f16: return on_floats<quantized_to_f16>;

    case fnegate: return on_floats<[](F x) { return -x; }>;
    case fadd: return add<1>;
    case fsubtract: return add<-1>;
    case fmultiply: return on_floats<[](F x, F y) { return x * y; }>;
    case fdivide: return on_floats<[](F x, F y) { return x / y; }>;
    case fremainder: return on_floats<[](F x, F y) { return std::fmod(x, y); }>;
    case fmodulo: return on_floats<float_modulo>;
    case fma: return fused_multiply_add;
    case is_nan: return on_floats<[](F x) { return std::isnan(x); }>;
    case is_infinite: return on_floats<[](F x) { return std::isinf(x); }>;
    case fequal: return on_floats<[](F x, F y) { return x == y; }>;
    case fless: return on_floats<[](F x, F y) { return x < y; }>;
    case fless_equal: return on_floats<[](F x, F y) { return x <= y; }>;
    case fless_greater: return on_floats<[](F x, F y) { return std::islessgreater(x, y); }>;
    case fnot_equal: return on_floats<[](F x, F y) { return x != y; }>;
    case fnot_less: return on_floats<[](F x, F y) { return !(x < y); }>;
    case fnot_less_equal: return on_floats<[](F x, F y) { return !(x <= y); }>;
    case fnot_less_greater: return on_floats<[](F x, F y) { return !std::islessgreater(x, y); }>;
    case round_even: return on_floats<[](F x) { return std::nearbyint(x); }>;
    case truncate: return on_floats<[](F x) { return std::trunc(x); }>;
    case floor: return on_floats<[](F x) { return std::floor(x); }>;
    case ceil: return on_floats<[](F x) { return std::ceil(x); }>;
    case fract: return on_floats<[](F x) { return x - std::floor(x); }>;
    case fabs: return on_floats<[](F x) { return std::abs(x); }>;
    case fsign: return on_floats<[](F x) { return 0 < x ? 1.0 : x < 0 ? -1.0 : 0.0; }>;
    case step: return on_floats<[](F edge, F x) { return x < edge ? 0.0 : 1.0; }>;
    case fmin: return on_floats<minimum>;
    case fmax: return on_floats<maximum>;
    case fclamp: return on_floats<[](F x, F l, F h) { return Partial<F>{clamped(x, l, h), !(l > h)}; }>;
    case signed_fraction: return on_floats<fraction_of>;
    case significand: return on_floats<[](F x) { return scaled(x, -exponent_of(x)); }>;
    case exponent: return on_floats<exponent_of>;
    case scale: return on_floats<scaled>;
    case by_function_unit: return by_unit;

    case radians: return on_floats<[](F x) { return x * (std::numbers::pi / 180); }>;
    case degrees: return on_floats<[](F x) { return x * (180 / std::numbers::pi); }>;
    case sin: return on_floats<[](F x) { return std::sin(x); }>;
    case cos: return on_floats<[](F x) { return std::cos(x); }>;
    case tan: return on_floats<[](F x) { return std::tan(x); }>;
    case asin: return on_floats<[](F x) { return std::asin(x); }>;
    case acos: return on_floats<[](F x) { return std::acos(x); }>;
    case atan: return on_floats<[](F x) { return std::atan(x); }>;
    case atan2: return on_floats<[](F y, F x) { return std::atan2(y, x); }>;
    case sinh: return on_floats<[](F x) { return std::sinh(x); }>;
    case cosh: return on_floats<[](F x) { return std::cosh(x); }>;
    case tanh: return on_floats<[](F x) { return std::tanh(x); }>;
    case asinh: return on_floats<[](F x) { return std::asinh(x); }>;
    case acosh: return on_floats<[](F x) { return std::acosh(x); }>;
    case atanh: return on_floats<[](F x) { return std::atanh(x); }>;
    // Devices compute exp2(y * log2(x)), so that every power of a negative number is a NaN.
    case pow: return on_floats<[](F x, F y) { return x < 0 ? F{NAN} : std::pow(x, y); }>;
    case exp: return on_floats<[](F x) { return std::exp(x); }>;
    case exp2: return on_floats<[](F x) { return std::exp2(x); }>;
    case log: return on_floats<[](F x) { return std::log(x); }>;
    case log2: return on_floats<[](F x) { return std::log2(x); }>;
    case sqrt: return on_floats<[](F x) { return std::sqrt(x); }>;
    case inverse_sqrt: return on_floats<[](F x) { return 1 / std::sqrt(x); }>;
    case mix: return on_floats<[](F x, F y, F a) { return x * (1 - a) + y * a; }>;
    case smooth_step:
      return on_floats<[](F l, F h, F x) { return Partial<F>{smoothed(l, h, x), !(l >= h)}; }>;
  }
  return nullptr;
}
// clang-format on

PartialBits one_result(const ScalarFunction& function, const ScalarOperands& x) {
  Bits bits = 0;
  ScalarBatch batch{1, {x.data(), &x[1], &x[2], &x[3]}, &bits};
  function(batch);
  return {bits, batch.without_value == 0};
}

}  // namespace scalars
}  // namespace

ScalarOp operation_of(FormulaFunction function) {
  using enum ScalarOp;
  // In the order of FormulaFunction.
  constexpr std::array ops = {exp,     exp2, log,     log2, sqrt, inverse_sqrt, sin,
                              cos,     tan,  sinh,    cosh, tanh, radians,      degrees,
                              fdivide, pow,  fmodulo, fma,  mix,  smooth_step};
  static_assert(ops.size() == fmt::underlying(FormulaFunction::normalize));
  return ops.at(fmt::underlying(function));
}

std::optional<FormulaFunction> spelt_as(ScalarOp op) {
  for (const FormulaFunction function : all_of<FormulaFunction>()) {
    if (function < FormulaFunction::normalize && operation_of(function) == op) return function;
  }
  return std::nullopt;
}

ScalarFunction function_for(const Profile& profile, const Formula::Step& step, ScalarType from,
                            ScalarType to) {
  // In the order of Formula::Op, from `negate` on.
  static constexpr auto ops = [] {
    using enum ScalarOp;
    return std::array{fnegate, fadd,   fsubtract,      fmultiply,      fdivide,
                      fma,     fabs,   floor,          fmin,           fmax,
                      fless,   select, float_to_float, float_to_float, by_function_unit};
  }();
  if (step.op == Formula::Op::flush) from.flush = to.flush = true;
  return {.op = ops.at(fmt::underlying(step.op) - fmt::underlying(Formula::Op::negate)),
          .from = from,
          .to = to,
          .approximation = step.function,
          .unit = profile.function_unit};
}

std::size_t arity(ScalarOp op) {
  using enum ScalarOp;
  // clang-format off
  switch (op) {
    case insert: return 4;
    case select: case uextract: case sextract: case uclamp: case sclamp: case fma: case fclamp:
    case mix: case smooth_step: return 3;
    case step: case fmin: case fmax: case scale: case atan2: case pow: return 2;
    case bit_not: case zero_extend: case sign_extend: case bit_reverse: case inegate: case sabs:
    case ssign: case is_nan: case is_infinite: return 1;
    default: return op < bit_count || (op > fnegate && op < round_even) ? 2 : 1;
  }
  // clang-format on
}

void ScalarFunction::operator()(ScalarBatch& batch) const {
  const bool promises = no_signed_wrap || no_unsigned_wrap || no_negative_operands;
  for (std::uint32_t i = 0; promises && i < batch.count; ++i) {
    const Bits x = batch.in[0][i], y = op == ScalarOp::inegate ? 0 : batch.in[1][i];
    const bool broken = (no_signed_wrap && scalars::wraps(*this, x, y, true)) ||
                        (no_unsigned_wrap && scalars::wraps(*this, x, y, false)) ||
                        (no_negative_operands && from.signed_value(x | y) < 0);
    batch.without_value |= std::uint64_t{broken} << i;
  }
  scalars::kernel_of(op)(*this, batch);
}

std::optional<Bits> ScalarFunction::value(const ScalarOperands& operands) const {
  const auto [result, has_value] = scalars::one_result(*this, operands);
  return has_value ? std::optional(result) : std::nullopt;
}

Bits ScalarFunction::bits(const ScalarOperands& operands) const {
  return scalars::one_result(*this, operands).value;
}

std::optional<Breach> ScalarFunction::breach(const ScalarOperands& operands) const {
  using enum ScalarOp;
  const scalars::Int x{operands[0], from.signed_value(operands[0]), from.width},
      y{operands[1], from.signed_value(operands[1]), from.width};
  if ((op == udivide || op == uremainder) && y.u == 0) {
    return Breach{Rule::integer_division, fmt::format("{} / 0 has no value in u{}", x.u, x.width)};
  }
  if ((op == sdivide || op == sremainder || op == smodulo) && !scalars::divides(true, x, y)) {
    return Breach{Rule::integer_division,
                  fmt::format("{} / {} has no value in s{}", x.s, y.s, x.width)};
  }
  if (op == float_to_unsigned || op == float_to_signed) {
    return Breach{Rule::float_to_integer,
                  fmt::format("{} has no value in {}{}", describe(from.format, x.u),
                              op == float_to_signed ? 's' : 'u', to.width)};
  }
  for (const bool is_signed : {true, false}) {
    if (!(is_signed ? no_signed_wrap : no_unsigned_wrap)) continue;
    if (!scalars::wraps(*this, x.u, y.u, is_signed)) continue;
    const auto text = [&](const scalars::Int& value) {
      return is_signed ? fmt::to_string(value.s) : fmt::to_string(value.u);
    };
    const char* sign = op == iadd ? "+" : op == isubtract ? "-" : op == imultiply ? "*" : "<<";
    return Breach{
        Rule::integer_overflow,
        fmt::format("{} overflows {}{}, although it is decorated {}",
                    op == inegate ? fmt::format("-({})", text(x))
                                  : fmt::format("{} {} {}", text(x), sign, text(y)),
                    is_signed ? 's' : 'u', x.width, is_signed ? "NoSignedWrap" : "NoUnsignedWrap")};
  }
  return std::nullopt;
}

Bits ScalarFunction::spread(const ScalarOperands& operands, const ScalarOperands& marked) const {
  using enum ScalarOp;
  const auto [x, y, z, w] = operands;
  const auto [a, b, c, d] = marked;
  const Bits all = (a | b | c | d) == 0 ? 0 : to.mask();
  switch (op) {
    case bit_not:
    case bit_xor:
      return a | b;
    case bit_and:  // an unmarked 0 decides
      return (a | b) & (a | x) & (b | y);
    case bit_or:
      return (a | b) & (a | ~x) & (b | ~y);
    case select:
      return a != 0 ? all : x != 0 ? b : c;
    case zero_extend:
    case sign_extend:
    case bit_reverse:
    case shift_left:
    case ushift_right:
    case sshift_right:
    case uextract:
    case sextract:
      return (b | c) != 0 ? all : bits({a, y, z});
    case insert:
      return (c | d) != 0 ? all : bits({a, b, z, w});
    default:
      return all;
  }
}

Bits convert_by_rule(const ConversionRule& rule, Type from, Type to, Bits bits, bool saturate,
                     bool keeps_payload) {
  const auto flushes = [&](Type type) { return std::ranges::count(rule.flushed, type) > 0; };
  double wide = to_double(from, bits);
  if (is_float(from) && flushes(from)) wide = scalars::flushed(from, wide);
  if (saturate) wide = std::clamp(wide, lowest_value(to), highest_value(to));
  if (to == Type::bf16) {
    // SPV_KHR_bfloat16 converts through binary32, so wider sources round twice.
    // Arithmetic leaves a NaN whose top bits are set, whatever its operands' were (seen on an
    // H200).
    const bool has_own_bits = from == Type::f32 && wide != 0 && keeps_payload;
    const Bits single = has_own_bits ? bits : from_double(Type::f32, wide);
    bits = rule.keeps_top_bits ? single >> 16
                               : from_double(to, to_double(Type::f32, single), rule.rounding);
  } else {
    bits = from_double(to, wide, rule.rounding);
  }
  const double value = to_double(to, bits);
  return flushes(to) && is_subnormal(to, value) ? from_double(to, std::copysign(0.0, value)) : bits;
}

}  // namespace coopref
