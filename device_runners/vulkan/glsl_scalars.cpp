#include "device_runners/vulkan/glsl_scalars.h"

#include <algorithm>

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

/// glslang 16.6 folds operations on floats in double precision, and folds bit casts to bf16 and
/// to the 8-bit floats to wrong values.
bool is_folded_wrongly(const Expr& expr) {
  if (expr.kind == Expr::Kind::constant) {
    return expr.spelling == ConstantKind::literal && !has_arithmetic(expr.type) &&
           !has_float_literal(expr);
  }
  bool constant = true, has_float = false;
  for_each_node(expr, [&](const Expr& node) {
    constant =
        constant && node.kind < Expr::Kind::counter && node.spelling != ConstantKind::runtime;
    has_float = has_float || is_float(node.type);
  });
  return constant && has_float;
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

std::string GlslScalars::scalar_at(ArrayId array, const Expr& index) {
  const std::uint32_t width = program_[array].width;
  if (width == 1) return fmt::format("{}[{}]", array, text(index));
  return fmt::format("{0}[{1} / {2}u][{1} % {2}u]", array, text(index), width);
}

std::string GlslScalars::converted(Type to, Type /*from*/, const std::string& value) {
  return fmt::format("{}({})", type_name(to), value);
}

std::string GlslScalars::text(const Expr& expr) {
  return is_folded_wrongly(expr) ? ShaderWriter::text(at_run_time(expr)) : ShaderWriter::text(expr);
}

std::string_view GlslScalars::unroll_hint() {
  extensions_.insert("GL_EXT_control_flow_attributes");
  return "[[unroll]]";
}

std::string GlslScalars::leaf_text(const Expr& expr) {
  using enum Expr::Kind;
  const auto operand = [&](std::size_t i) { return text(expr.operands[i]); };
  switch (expr.kind) {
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
    default:
      return constant_text(expr);
  }
}

}  // namespace coopref
