// The instructions of GLSL.std.450.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/formulas.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

std::optional<ScalarOp> scalar_operation(Glsl which) {
  using enum ScalarOp;
  // clang-format off
  switch (which) {
    case Glsl::Round:  // halves may go either way; NVIDIA and Mesa both round them to even
    case Glsl::RoundEven: return round_even;
    case Glsl::Trunc: return truncate;
    case Glsl::Floor: return floor;
    case Glsl::Ceil: return ceil;
    case Glsl::Fract: return fract;
    case Glsl::FAbs: return fabs;
    case Glsl::FSign: return fsign;
    case Glsl::Step: return step;
    case Glsl::FMin:
    case Glsl::NMin: return fmin;
    case Glsl::FMax:
    case Glsl::NMax: return fmax;
    case Glsl::FClamp:
    case Glsl::NClamp: return fclamp;
    case Glsl::Fma: return fma;
    case Glsl::SAbs: return sabs;
    case Glsl::SSign: return ssign;
    case Glsl::UMin: return umin;
    case Glsl::SMin: return smin;
    case Glsl::UMax: return umax;
    case Glsl::SMax: return smax;
    case Glsl::UClamp: return uclamp;
    case Glsl::SClamp: return sclamp;
    case Glsl::FindILsb: return lowest_bit;
    case Glsl::FindUMsb: return uhighest_bit;
    case Glsl::FindSMsb: return shighest_bit;
    case Glsl::Radians: return radians;
    case Glsl::Degrees: return degrees;
    case Glsl::Sin: return sin;
    case Glsl::Cos: return cos;
    case Glsl::Tan: return tan;
    case Glsl::Asin: return asin;
    case Glsl::Acos: return acos;
    case Glsl::Atan: return atan;
    case Glsl::Atan2: return atan2;
    case Glsl::Sinh: return sinh;
    case Glsl::Cosh: return cosh;
    case Glsl::Tanh: return tanh;
    case Glsl::Asinh: return asinh;
    case Glsl::Acosh: return acosh;
    case Glsl::Atanh: return atanh;
    case Glsl::Pow: return pow;
    case Glsl::Exp: return exp;
    case Glsl::Exp2: return exp2;
    case Glsl::Log: return log;
    case Glsl::Log2: return log2;
    case Glsl::Sqrt: return sqrt;
    case Glsl::InverseSqrt: return inverse_sqrt;
    case Glsl::FMix: return mix;
    case Glsl::SmoothStep: return smooth_step;
    default: return std::nullopt;
  }
  // clang-format on
}

/// As the profile's compiler spells it, if that is known.
Value emit_function(Builder& b, ScalarOp op, const DataType& type,
                    const std::vector<Value>& operands) {
  if (const auto function = spelt_as(op)) {
    if (const auto spelt = emit_by_formula(b, *function, operands)) return *spelt;
  }
  if (is_approximate(op)) b.note(Inexactness::approximation);
  // Unlike OpFmaKHR, the extended instruction may round twice.
  if (op == ScalarOp::fma) b.note(Inexactness::fusion);
  if (operands.empty()) b.reject("it has no operands");
  ScalarFunction function{op, scalar_type_of(b, *operands.at(0).type), scalar_type_of(b, type)};
  if (op >= ScalarOp::fmin && op <= ScalarOp::fclamp) {
    function.from.flush = function.to.flush =
        b.profile.compiler.min_max_flushes(function.to.format, b.float_controls)
            .value_or(function.to.flush);
  }
  return compute(b, function, type, operands);
}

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
            b_, ScalarOp::scale, wide,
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
        b_.note(Inexactness::approximation);
        return unpack(which == UnpackSnorm4x8 || which == UnpackSnorm2x16);
      case Length:
        return length(x_[0]);
      case Distance:
        return length(minus(x_[0], x_.at(1)));
      case Normalize:
        return normalized(x_[0]);
      default:
        b_.note(Inexactness::approximation);
        return geometry(which);
    }
  }

 private:
  /// A type of the same shape.
  const DataType& like(const DataType& shape, DataType scalar) {
    const DataType& element = b_.add_type(std::move(scalar));
    return shape.is_scalar() ? element : b_.add_type(array_type(element, shape.count));
  }
  Value convert(Op opcode, const Value& x, const DataType& to) {
    return emit_conversion(b_, opcode, x, to);
  }
  Value number(const Value& beside, double value) {
    return b_.float_constant(beside.type->scalar(), value);
  }
  Value times(const Value& x, const Value& y) { return compute(b_, ScalarOp::fmultiply, {x, y}); }
  Value minus(const Value& x, const Value& y) { return compute(b_, ScalarOp::fsubtract, {x, y}); }
  Value apply(Glsl which, const std::vector<Value>& operands) {
    return emit_function(b_, *scalar_operation(which), *operands[0].type, operands);
  }
  Value squared_length(const Value& x) {
    if (x.type->is_scalar()) b_.note(Inexactness::fusion);  // a compiler may see that it is abs(x)
    return emit_dot(b_, x, x);
  }
  Value length(const Value& x) { return apply(Sqrt, {squared_length(x)}); }
  Value normalized(const Value& x) {
    const Value square = squared_length(x);
    if (const auto spelt = emit_by_formula(b_, FormulaFunction::normalize, {x, square}))
      return *spelt;
    b_.note(Inexactness::approximation);
    return compute(b_, ScalarOp::fdivide, {x, apply(Sqrt, {square})});
  }
  Value if_negative(const Value& x, const Value& yes, const Value& no) {
    const Value negative = compute(b_, ScalarOp::fless, b_.boolean(), {x, number(x, 0)});
    return emit_select(b_, negative, yes, no);
  }

  /// The second part goes into the result, or through a pointer.
  Value split(bool at_the_point) {
    const Value x = x_[0];
    const DataType& second_type = x_.size() > 1 ? *x_[1].type->element : *type_.members[1].type;
    const Value first =
        compute(b_, at_the_point ? ScalarOp::signed_fraction : ScalarOp::significand, {x});
    const Value second = at_the_point ? apply(Trunc, {x})
                                      : convert(Op::OpConvertFToS,
                                                compute(b_, ScalarOp::exponent, {x}), second_type);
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
    const Value unit = compute(b_, ScalarOp::fdivide,
                               {steps, number(steps, highest_value(fields.scalar().format))});
    return apply(FMax, {unit, number(unit, -1)});
  }

  Value geometry(Glsl which) {
    const Value x = x_[0], y = x_[x_.size() > 1 ? 1 : 0];
    switch (which) {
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
        const Value along = compute(b_, ScalarOp::fadd, {times(eta, cosine), apply(Sqrt, {k})});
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

bool lower_extended(Builder& builder, const Instruction& in) {
  if (in.opcode != Op::OpExtInst && in.opcode != Op::OpExtInstWithForwardRefsKHR) return false;
  const std::string set = builder.module.set_of(in);
  if (set != glsl_set) return set.starts_with("NonSemantic.");
  const auto which = static_cast<Glsl>(in[1]);
  const auto op = scalar_operation(which);
  builder.alias(in.result,
                op ? emit_function(builder, *op, builder.type(in.type), operands_of(builder, in, 2))
                   : Compound(builder, in).lower(which));
  return true;
}

}  // namespace coopref::spirv
