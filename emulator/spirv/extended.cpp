// GLSL.std.450. What devices approximate is computed in double precision and rounded once.
#include <cmath>
#include <numbers>

#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

using F = double;

/// A NaN loses, and -0 is less than +0.
F minimum(F x, F y) { return std::isnan(x) || y < x || (y == x && std::signbit(y)) ? y : x; }
F maximum(F x, F y) { return -minimum(-x, -y); }
F clamped(F x, F low, F high) { return minimum(maximum(x, low), high); }

F smooth_step(F low, F high, F x) {
  const F t = clamped((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

F exponent_of(F x) { return x == 0 || !std::isfinite(x) ? 0 : std::logb(x) + 1; }
F scaled(F x, F exponent) {
  return std::ldexp(x, static_cast<int>(clamped(exponent, -4096, 4096)));
}
std::int64_t top_bit(Bits x) { return static_cast<std::int64_t>(std::bit_width(x)) - 1; }

// clang-format off
Kernel exact_kernel(Glsl which) {
  using enum Glsl;
  switch (which) {
    case Round:  // halves may go either way; NVIDIA and Mesa both round them to even
    case RoundEven: return on_floats<[](F x) { return std::nearbyint(x); }>;
    case Trunc: return on_floats<[](F x) { return std::trunc(x); }>;
    case Floor: return on_floats<[](F x) { return std::floor(x); }>;
    case Ceil: return on_floats<[](F x) { return std::ceil(x); }>;
    case Fract: return on_floats<[](F x) { return x - std::floor(x); }>;
    case FAbs: return on_floats<[](F x) { return std::abs(x); }>;
    case FSign: return on_floats<[](F x) { return 0 < x ? 1.0 : x < 0 ? -1.0 : 0.0; }>;
    case Step: return on_floats<[](F edge, F x) { return x < edge ? 0.0 : 1.0; }>;
    case FMin:
    case NMin: return on_floats<minimum>;
    case FMax:
    case NMax: return on_floats<maximum>;
    case FClamp:
    case NClamp: return on_floats<clamped>;
    case Fma: return core_kernel(Op::OpFmaKHR);

    case SAbs: return on_integers<[](Int x) { return x.s < 0 ? -x.u : x.u; }>;
    case SSign: return on_integers<[](Int x) { return 0 < x.s ? 1 : x.s < 0 ? -1 : 0; }>;
    case UMin: return on_integers<[](Int x, Int y) { return std::min(x.u, y.u); }>;
    case SMin: return on_integers<[](Int x, Int y) { return std::min(x.s, y.s); }>;
    case UMax: return on_integers<[](Int x, Int y) { return std::max(x.u, y.u); }>;
    case SMax: return on_integers<[](Int x, Int y) { return std::max(x.s, y.s); }>;
    case UClamp:
      return on_integers<[](Int x, Int lo, Int hi) { return std::min(std::max(x.u, lo.u), hi.u); }>;
    case SClamp:
      return on_integers<[](Int x, Int lo, Int hi) { return std::min(std::max(x.s, lo.s), hi.s); }>;
    case FindILsb: return on_integers<[](Int x) { return top_bit(x.u & -x.u); }>;
    case FindUMsb: return on_integers<[](Int x) { return top_bit(x.u); }>;
    case FindSMsb: return on_integers<[](Int x) { return top_bit(x.s < 0 ? ~x.s : x.s); }>;
    default: return nullptr;
  }
}

Kernel approximate_kernel(Glsl which) {
  using enum Glsl;
  switch (which) {
    case Radians: return on_floats<[](F x) { return x * (std::numbers::pi / 180); }>;
    case Degrees: return on_floats<[](F x) { return x * (180 / std::numbers::pi); }>;
    case Sin: return on_floats<[](F x) { return std::sin(x); }>;
    case Cos: return on_floats<[](F x) { return std::cos(x); }>;
    case Tan: return on_floats<[](F x) { return std::tan(x); }>;
    case Asin: return on_floats<[](F x) { return std::asin(x); }>;
    case Acos: return on_floats<[](F x) { return std::acos(x); }>;
    case Atan: return on_floats<[](F x) { return std::atan(x); }>;
    case Atan2: return on_floats<[](F y, F x) { return std::atan2(y, x); }>;
    case Sinh: return on_floats<[](F x) { return std::sinh(x); }>;
    case Cosh: return on_floats<[](F x) { return std::cosh(x); }>;
    case Tanh: return on_floats<[](F x) { return std::tanh(x); }>;
    case Asinh: return on_floats<[](F x) { return std::asinh(x); }>;
    case Acosh: return on_floats<[](F x) { return std::acosh(x); }>;
    case Atanh: return on_floats<[](F x) { return std::atanh(x); }>;
    // Devices compute exp2(y * log2(x)), so that no power of a negative number has a value.
    case Pow: return on_floats<[](F x, F y) { return x < 0 ? F{NAN} : std::pow(x, y); }>;
    case Exp: return on_floats<[](F x) { return std::exp(x); }>;
    case Exp2: return on_floats<[](F x) { return std::exp2(x); }>;
    case Log: return on_floats<[](F x) { return std::log(x); }>;
    case Log2: return on_floats<[](F x) { return std::log2(x); }>;
    case Sqrt: return on_floats<[](F x) { return std::sqrt(x); }>;
    case InverseSqrt: return on_floats<[](F x) { return 1 / std::sqrt(x); }>;
    case FMix: return on_floats<[](F x, F y, F a) { return x * (1 - a) + y * a; }>;
    case SmoothStep: return on_floats<smooth_step>;
    default: return nullptr;
  }
}
// clang-format on

/// The instructions that are made of others.
class Compound {
  using enum Glsl;

 public:
  Compound(Builder& builder, const Instruction& in)
      : b_(builder), type_(builder.type(in.type)), x_(operands_of(builder, in, 2)) {}

  Value lower(Glsl which) {
    switch (which) {
      case Modf:
      case ModfStruct:
      case Frexp:
      case FrexpStruct:
        return split(which == Modf || which == ModfStruct);
      case Ldexp: {
        const DataType& wide = like(type_, float_type(Type::f64));
        const Value product = compute(
            b_, on_floats<scaled>, wide,
            {convert(Op::OpFConvert, x_[0], wide), convert(Op::OpConvertSToF, x_[1], wide)});
        return convert(Op::OpFConvert, product, type_);
      }
      case PackHalf2x16:
        return convert(Op::OpBitcast,
                       convert(Op::OpFConvert, x_[0], like(*x_[0].type, float_type(Type::f16))),
                       type_);
      case UnpackHalf2x16:
        return convert(Op::OpFConvert,
                       convert(Op::OpBitcast, x_[0], like(type_, float_type(Type::f16))), type_);
      case PackDouble2x32:
      case UnpackDouble2x32:
        return convert(Op::OpBitcast, x_[0], type_);
      case PackSnorm4x8:
      case PackSnorm2x16:
      case PackUnorm4x8:
      case PackUnorm2x16:
        return pack(which == PackSnorm4x8 || which == PackSnorm2x16);
      case UnpackSnorm4x8:
      case UnpackSnorm2x16:
      case UnpackUnorm4x8:
      case UnpackUnorm2x16:
        b_.note(Caveat::approximation);
        return unpack(which == UnpackSnorm4x8 || which == UnpackSnorm2x16);
      default:
        b_.note(Caveat::approximation);
        return geometry(which);
    }
  }

 private:
  /// A type of the same shape.
  const DataType& like(const DataType& shape, DataType scalar) {
    const DataType& element = b_.add_type(std::move(scalar));
    return shape.cells == 1 ? element : b_.add_type(array_type(element, shape.count));
  }
  Value convert(Op opcode, const Value& x, const DataType& to) {
    return emit_conversion(b_, opcode, x, to);
  }
  Value number(const Value& beside, double value) {
    return b_.float_constant(beside.type->scalar(), value);
  }
  Value times(const Value& x, const Value& y) { return emit(b_, Op::OpFMul, x, y); }
  Value minus(const Value& x, const Value& y) { return emit(b_, Op::OpFSub, x, y); }
  Value apply(Glsl which, const std::vector<Value>& operands) {
    return compute(b_, extended_kernel(which), *operands.front().type, operands);
  }
  Value length(const Value& x) { return apply(Sqrt, {emit_dot(b_, x, x)}); }
  Value if_negative(const Value& x, const Value& yes, const Value& no) {
    const Value negative = compute(b_, core_kernel(Op::OpFOrdLessThan), b_.add_type(boolean_type()),
                                   {x, number(x, 0)});
    return emit_select(b_, negative, yes, no);
  }

  /// The second part goes into the result, or through a pointer.
  Value split(bool at_the_point) {
    const Value x = x_[0];
    const DataType& second_type = x_.size() > 1 ? *x_[1].type->element : *type_.members[1].type;
    constexpr auto fraction = [](F value) {
      F whole = 0;
      return std::modf(value, &whole);
    };
    constexpr auto significand = [](F value) { return scaled(value, -exponent_of(value)); };
    const Value first =
        compute(b_, at_the_point ? Kernel(on_floats<fraction>) : Kernel(on_floats<significand>),
                *x.type, {x});
    const Value second =
        at_the_point ? apply(Trunc, {x})
                     : convert(Op::OpConvertFToS, compute(b_, on_floats<exponent_of>, *x.type, {x}),
                               second_type);
    if (x_.size() == 1) return emit_composite(b_, type_, {first, second});
    emit_store(b_, x_[1], second, {});
    return first;
  }

  Value pack(bool is_signed) {
    const Value x = x_[0];
    const DataType& fields = like(*x.type, integer_type(32 / x.type->count, is_signed));
    const Value unit = apply(FClamp, {x, number(x, is_signed ? -1 : 0), number(x, 1)});
    const Value steps =
        apply(RoundEven, {times(unit, number(x, highest_value(fields.scalar().format)))});
    return convert(Op::OpBitcast,
                   convert(is_signed ? Op::OpConvertFToS : Op::OpConvertFToU, steps, fields),
                   type_);
  }

  Value unpack(bool is_signed) {
    const DataType& fields = like(type_, integer_type(32 / type_.count, is_signed));
    const Value steps = convert(is_signed ? Op::OpConvertSToF : Op::OpConvertUToF,
                                convert(Op::OpBitcast, x_[0], fields), type_);
    const Value unit =
        emit(b_, Op::OpFDiv, steps, number(steps, highest_value(fields.scalar().format)));
    return apply(FMax, {unit, number(unit, -1)});
  }

  Value geometry(Glsl which) {
    const Value x = x_[0], y = x_[x_.size() > 1 ? 1 : 0];
    switch (which) {
      case Length:
        return length(x);
      case Distance:
        return length(minus(x, y));
      case Normalize:
        return emit(b_, Op::OpFDiv, x, length(x));
      case Cross: {
        const auto minor = [&](int i, int j) {
          return minus(times(x[i], y[j]), times(y[i], x[j]));
        };
        return emit_composite(b_, type_, {minor(1, 2), minor(2, 0), minor(0, 1)});
      }
      case FaceForward:
        return if_negative(emit_dot(b_, x_[2], y), x, times(x, number(x, -1)));
      case Reflect:
        return minus(x, times(y, times(emit_dot(b_, y, x), number(x, 2))));
      case Refract: {
        const Value eta = x_[2], cosine = emit_dot(b_, y, x), one = number(x, 1);
        const Value k = minus(one, times(times(eta, eta), minus(one, times(cosine, cosine))));
        const Value along = emit(b_, Op::OpFAdd, times(eta, cosine), apply(Sqrt, {k}));
        return if_negative(k, b_.constant(type_, 0), minus(times(x, eta), times(y, along)));
      }
      default:
        b_.lacks();
    }
  }

  Builder& b_;
  const DataType& type_;
  std::vector<Value> x_;
};

}  // namespace

Kernel extended_kernel(Glsl which) {
  const Kernel kernel = exact_kernel(which);
  return kernel ? kernel : approximate_kernel(which);
}

bool lower_extended(Builder& builder, const Instruction& in) {
  if (in.opcode != Op::OpExtInst && in.opcode != Op::OpExtInstWithForwardRefsKHR) return false;
  const std::string set = builder.module.set_of(in);
  if (set != glsl_set) return set.starts_with("NonSemantic.");
  const auto which = static_cast<Glsl>(in[1]);
  if (approximate_kernel(which)) builder.note(Caveat::approximation);
  // Unlike OpFmaKHR, this one may round twice.
  if (which == Glsl::Fma) builder.note(Caveat::fusion);
  const Kernel kernel = extended_kernel(which);
  builder.alias(in.result, kernel ? compute(builder, kernel, builder.type(in.type),
                                            operands_of(builder, in, 2))
                                  : Compound(builder, in).lower(which));
  return true;
}

}  // namespace coopref::spirv
