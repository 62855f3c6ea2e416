#include "device_runners/vulkan/glsl_scalars.h"

#include <algorithm>

#include "emulator/matrix/exactness.h"

namespace coopref {
namespace {

struct GlslType {
  Type type;
  std::string_view scalar, vector;
  std::string_view from_bits = {}, to_bits = {};  // for floats
  std::string_view extension = {};
};

constexpr GlslType glsl_types[] = {
    {Type::f64, "double", "dvec", "packDouble2x32", "unpackDouble2x32"},
    {Type::f32, "float", "vec", "uintBitsToFloat", "floatBitsToUint"},
    {Type::f16, "float16_t", "f16vec", "uint16BitsToFloat16", "float16BitsToUint16"},
    {Type::bf16, "bfloat16_t", "bf16vec", "uintBitsToBFloat16EXT", "bfloat16BitsToUintEXT",
     "GL_EXT_bfloat16"},
    {Type::e4m3, "floate4m3_t", "fe4m3vec", "uintBitsToFloate4m3EXT", "floate4m3BitsToUintEXT",
     "GL_EXT_float_e4m3"},
    {Type::e5m2, "floate5m2_t", "fe5m2vec", "uintBitsToFloate5m2EXT", "floate5m2BitsToUintEXT",
     "GL_EXT_float_e5m2"},
    {Type::s32, "int", "ivec"},
    {Type::u32, "uint", "uvec"},
    {Type::s16, "int16_t", "i16vec"},
    {Type::u16, "uint16_t", "u16vec"},
    {Type::s8, "int8_t", "i8vec"},
    {Type::u8, "uint8_t", "u8vec"},
};

const GlslType& glsl_type(Type type) {
  const auto* found = std::ranges::find(glsl_types, type, &GlslType::type);
  if (found == std::end(glsl_types)) throw Unsupported(fmt::format("GLSL has no {}", type));
  return *found;
}

/// Other floats have no literal, or one that a compiler may not keep.
bool has_float_literal(const Expr& constant) {
  const Type type = constant.type;
  return constant.spelling == Spelling::literal && is_float(type) &&
         is_plain(type, to_double(type, constant.bits)) &&
         constant.bits != format_of(type).sign_bit();
}

/// glslang 16.6 folds operations on floats in double precision, and folds bit casts to bf16 and
/// to the 8-bit floats to wrong values.
bool is_folded_wrongly(const Expr& expr) {
  if (expr.kind == Expr::Kind::constant) {
    return expr.spelling == Spelling::literal && !has_arithmetic(expr.type) &&
           !has_float_literal(expr);
  }
  bool constant = true, has_float = false;
  for_each_node(expr, [&](const Expr& node) {
    constant = constant && node.kind < Expr::Kind::counter && node.spelling != Spelling::runtime;
    has_float = has_float || is_float(node.type);
  });
  return constant && has_float;
}

/// The same value, with its constants read from a buffer.
Expr at_run_time(Expr expr) {
  for_each_node(expr, [](Expr& node) {
    if (node.kind == Expr::Kind::constant) node.spelling = Spelling::runtime;
  });
  return expr;
}

}  // namespace

std::string GlslScalars::type_name(Type type, std::uint32_t width) {
  const GlslType& glsl = glsl_type(type);
  if (!glsl.extension.empty()) extensions_.insert(glsl.extension);
  if (width == 1) return std::string(glsl.scalar);
  if (width <= 4) return fmt::format("{}{}", glsl.vector, width);
  extensions_.insert("GL_EXT_long_vector");
  return fmt::format("vector<{}, {}>", glsl.scalar, width);
}

std::string GlslScalars::component_type(Type type) {
  has_f64_components_ |= type == Type::f64;
  return type == Type::f64 ? "component64" : type_name(type);
}

std::string GlslScalars::as_component(Type type, const std::string& value) {
  has_f64_components_ |= type == Type::f64;
  return type == Type::f64 ? fmt::format("as_component({})", value) : value;
}

std::string GlslScalars::of_component(Type type, const std::string& component) {
  has_f64_components_ |= type == Type::f64;
  return type == Type::f64 ? fmt::format("as_double({})", component) : component;
}

std::string GlslScalars::from_bits(Type type, const std::string& bits) {
  const std::string name = type_name(type);
  if (!is_float(type)) return fmt::format("{}({})", name, bits);
  if (type == Type::f64) return fmt::format("packDouble2x32({})", bits);
  return fmt::format("{}(uint{}_t({}))", glsl_type(type).from_bits, format_of(type).width, bits);
}

std::string GlslScalars::to_bits(Type type, const std::string& value) {
  return is_float(type) ? fmt::format("{}({})", glsl_type(type).to_bits, value) : value;
}

std::string GlslScalars::constant_text(const Expr& constant) {
  const Type type = constant.type;
  if (type == Type::u32) return word(constant);
  if (has_float_literal(constant))
    return fmt::format("{}({:#}lf)", type_name(type), to_double(type, constant.bits));
  const std::string low = word(constant);
  return from_bits(type,
                   type == Type::f64 ? fmt::format("uvec2({}, {})", low, word(constant, 1)) : low);
}

std::string GlslScalars::rounded(Type type, const std::string& value) {
  const std::string zero = text(at_run_time(expr::u32(0)));
  return from_bits(type, fmt::format("uint({}) + {}", to_bits(type, value), zero));
}

std::string GlslScalars::conversion_text(const Expr& expr) {
  std::string converted = fmt::format("{}({})", type_name(expr.type), text(expr.operands[0]));
  return is_narrow_float(expr.type) ? rounded(expr.type, converted) : converted;
}

std::string GlslScalars::binary_text(const Expr& expr) {
  const Type type = expr.operands[0].type;
  const std::string x = text(expr.operands[0]);
  const std::string y = text(expr.operands[1]);
  const auto infix = [&](std::string_view symbol) {
    return fmt::format("({} {} {})", x, symbol, y);
  };
  const auto shift = [&](std::string_view symbol) {
    return fmt::format("({} {} ({} & {}({})))", x, symbol, y, type_name(type),
                       format_of(type).width - 1);
  };
  switch (expr.op) {
    case Operator::add:
      return infix("+");
    case Operator::subtract:
      return infix("-");
    case Operator::multiply:
      return infix("*");
    case Operator::divide:
      return infix("/");
    case Operator::minimum:
      return fmt::format("min({}, {})", x, y);
    case Operator::maximum:
      return fmt::format("max({}, {})", x, y);
    case Operator::less:
      return "uint" + infix("<");
    case Operator::equal:
      return "uint" + infix("==");
    case Operator::remainder:  // GLSL's % is undefined on negative operands
      return is_signed_integer(type) ? fmt::format("({0} - {0} / {1} * {1})", x, y) : infix("%");
    case Operator::bit_and:
      return infix("&");
    case Operator::bit_or:
      return infix("|");
    case Operator::bit_xor:
      return infix("^");
    case Operator::shift_left:
      return shift("<<");
    case Operator::shift_right:
      return shift(">>");
  }
  return {};
}

std::string GlslScalars::scalar_at(ArrayId array, const Expr& index) {
  const std::uint32_t width = program_[array].width;
  if (width == 1) return fmt::format("{}[{}]", array, text(index));
  return fmt::format("{0}[{1} / {2}u][{1} % {2}u]", array, text(index), width);
}

std::string GlslScalars::text(const Expr& expr) {
  using enum Expr::Kind;
  if (is_folded_wrongly(expr)) return text(at_run_time(expr));
  const auto operand = [&](std::size_t i) { return text(expr.operands[i]); };
  switch (expr.kind) {
    case constant:
      return constant_text(expr);
    case binary:
      return binary_text(expr);
    case negate:
      return fmt::format("(-{})", operand(0));
    case convert:
      return conversion_text(expr);
    case bitcast:
      return from_bits(expr.type, to_bits(expr.operands[0].type, operand(0)));
    case select: {
      const std::array parts{operand(0), operand(1), operand(2)};
      return fmt::format("({} != 0u ? {} : {})", parts[0], parts[1], parts[2]);
    }
    case call: {
      // A compiler would fold a constant by its own arithmetic, and may cancel exp(log(x)).
      std::string operands = rounded(expr.type, operand(0));
      if (expr.operands.size() > 1) operands += ", " + rounded(expr.type, operand(1));
      return rounded(expr.type, fmt::format("{}({})", static_cast<Spelt>(expr.index), operands));
    }
    case counter:
      return format_as(CounterId{expr.index});
    case workgroup_id:
      return "gl_WorkGroupID.x";
    case subgroup_id:
      return "gl_SubgroupID";
    case length:
      return fmt::format("uint({}.length())", name({expr.index}));
    case invocation_id:
      return "(gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID)";
    case component:
      return of_component(expr.type, fmt::format("{}[{}]", name({expr.index}), operand(0)));
    case entry:
      return scalar_at({expr.index}, expr.operands[0]);
    case argument:
      return of_component(expr.type, argument_name(expr));
    case record:
      return fmt::format("record.scalars[{}]", operand(0));
  }
  return {};
}

}  // namespace coopref
