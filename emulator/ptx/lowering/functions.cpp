// Roots, reciprocals and the approximate functions. ptxas wraps the function unit in scalings that
// keep subnormals out of it; these are its expansions.
#include "emulator/ptx/lowering/floats.h"

namespace coopref::ptx {
namespace {

using enum Approximation;

/// Where a profile has no measured unit, Hopper's stands in, and the run says so.
const FunctionUnit* unit_for(Line& in) {
  static const Profile hopper = load_profile("sm90");
  if (in.b.program.profile->function_unit) return in.b.program.profile->function_unit;
  in.b.note(simt::Inexactness::approximation);
  return hopper.function_unit;
}

Value by_unit(Line& in, Approximation function, const ScalarType& type, const Value& x) {
  return compute({.op = ScalarOp::by_function_unit,
                  .from = type,
                  .to = type,
                  .approximation = function,
                  .unit = unit_for(in)},
                 {x});
}

/// A choice between two powers of two, or 1.
Value scale_if(const Floats& f, const Value& like, const Value& condition, double scale) {
  return select(condition, f.number(like, scale), f.number(like, 1));
}

Value is_tiny(const Floats& f, const Value& x) {
  return f.test(ScalarOp::fless, f.magnitude(x), f.number(x, 0x1p-126));
}

/// The factor that brings a divisor into the range in which the unit's reciprocal is normal.
Value divisor_scale(const Floats& f, const Value& y, bool handles_large) {
  const Value for_small = f.type.flush ? f.number(y, 1) : scale_if(f, y, is_tiny(f, y), 0x1p24);
  if (!handles_large) return for_small;
  return select(f.test(ScalarOp::fless, f.number(y, 0x1p126), f.magnitude(y)), f.number(y, 0.25),
                for_small);
}

void approximate_f32(Line& in, Approximation function, const Suffix& type, const Floats& f) {
  const Value x = in.read(1, type);
  // ptxas computes the function of a constant itself, and rounds it. In the order of Approximation:
  constexpr std::array exact = {ScalarOp::fdivide, ScalarOp::inverse_sqrt, ScalarOp::sqrt,
                                ScalarOp::exp2,    ScalarOp::log2,         ScalarOp::sin,
                                ScalarOp::cos,     ScalarOp::tanh};
  if (x.known()) {
    return in.write(f(exact[fmt::underlying(function)], function == rcp ? f.number(x, 1) : x, x));
  }
  const auto unit = [&](const Value& of) { return by_unit(in, function, f.type, of); };
  const auto times = [&](const Value& a, const Value& b) { return f(ScalarOp::fmultiply, a, b); };
  if (f.type.flush || function == sin || function == cos || function == tanh)
    return in.write(unit(x));
  if (function == rcp) {
    const Value scale = divisor_scale(f, x, true);
    return write_product(in, type, f, unit(times(x, scale)), scale);
  }
  if (function == ex2) {
    const Value is_low = f.test(ScalarOp::fless, x, f.number(x, -126));
    const Value power = unit(times(x, scale_if(f, x, is_low, 0.5)));
    return in.write(select(is_low, times(power, power), power));
  }
  const Value tiny = is_tiny(f, x), result = unit(times(x, scale_if(f, x, tiny, 0x1p24)));
  in.write(select(tiny,
                  function == lg2
                      ? f(ScalarOp::fadd, result, f.number(x, -24))
                      : times(result, f.number(x, function == rsqrt ? 0x1p12 : 0x1p-12)),
                  result));
}

/// The unit takes the high word of an f64, and gives a high word.
Bits high_word_by_unit(const FunctionUnit& unit, Approximation function, Bits high) {
  constexpr Bits sign = 0x80000000, infinity = 0x7FF00000, nan = 0x7FFFFFFF;
  const Bits size = high & ~sign;
  const int exponent = static_cast<int>(size >> 20) - 1023;
  if (size >> 20 == 0) return (high & sign) | infinity;
  if (size > infinity || (function == rsqrt && high != size)) return nan;
  if (size == infinity) return high & sign;
  const int kept = function == rsqrt ? exponent & 1 : 0;
  Bits value = Bits(127 + kept) << 23 | (size & 0xFFFFF) << 3;
  unit.apply(function, {&value, 1});
  const double result = std::ldexp(to_double(Type::f32, value),
                                   function == rsqrt ? (kept - exponent) / 2 : -exponent);
  return (high & sign) | (std::isnormal(result) ? std::bit_cast<Bits>(result) >> 32 : 0);
}

void approximate_f64(Line& in, Approximation function, const Suffix& type, const Floats& f) {
  const Value x = in.read(1, type);
  if (function != rcp && function != rsqrt) in.lack();
  if (!f.type.flush) {
    in.b.note(simt::Inexactness::approximation);
    const auto inverse_root = [](const ScalarOperands& operands) {
      const long double root =
          std::sqrt(static_cast<long double>(std::bit_cast<double>(operands[0])));
      return std::bit_cast<Bits>(static_cast<double>(1 / root));
    };
    return in.write(function == rsqrt ? evaluate(inverse_root, 64, {x})
                                      : f(ScalarOp::fdivide, f.number(x, 1), x));
  }
  const auto by_high_word = [function, unit = unit_for(in)](const ScalarOperands& operands) {
    return high_word_by_unit(*unit, function, operands[0]);
  };
  in.write(joined(x.low().like(0), evaluate(by_high_word, 32, {x.high()})));
}

template <Approximation Function>
void lower_function_of_one(Line& in) {
  const Suffix type = in.type();
  if (!type.format) in.lack();
  Floats f = Floats::of(in, type);
  if (!in.take("approx")) {
    const auto direction = take_direction(in);
    if (!direction || (Function != rcp && Function != sqrt) || type.width < 32) in.lack();
    f.direction = *direction;
    const Value x = in.read(1, type);
    return in.write(Function == sqrt ? f(ScalarOp::sqrt, x)
                                     : f(ScalarOp::fdivide, f.number(x, 1), x));
  }
  if (type.format == Type::f32) return approximate_f32(in, Function, type, f);
  if (type.format == Type::f64) return approximate_f64(in, Function, type, f);
  if (!FunctionUnit::offers(Function, *type.format)) in.lack();
  write_elements(in, type, [&](std::uint32_t i) {
    return by_unit(in, Function, f.type, element_of(in.read(1, type), type, i));
  });
}

}  // namespace

void divide_approximately(Line& in, const Suffix& type) {
  if (type.format != Type::f32) in.lack();
  const Floats f = Floats::of(in, type);
  const bool is_full = in.take_one("approx", "full") == 1;
  const Value x = in.read(1, type), y = in.read(2, type), scale = divisor_scale(f, y, is_full);
  const Value divisor = f(ScalarOp::fmultiply, y, scale);
  // ptxas itself takes the reciprocal of a constant, and rounds it.
  const Value reciprocal =
      y.known() ? f(ScalarOp::fdivide, f.number(y, 1), divisor) : by_unit(in, rcp, f.type, divisor);
  write_product(in, type, f, reciprocal, f(ScalarOp::fmultiply, x, scale));
}

Lowerers function_instructions() {
  return {
      {"rcp", lower_function_of_one<rcp>},     {"sqrt", lower_function_of_one<sqrt>},
      {"rsqrt", lower_function_of_one<rsqrt>}, {"ex2", lower_function_of_one<ex2>},
      {"lg2", lower_function_of_one<lg2>},     {"sin", lower_function_of_one<sin>},
      {"cos", lower_function_of_one<cos>},     {"tanh", lower_function_of_one<tanh>},
  };
}

}  // namespace coopref::ptx
