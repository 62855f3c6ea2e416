#include "device_runners/slang/slang_scalars.h"

#include <map>

#include "device_runners/slang/handles.h"

namespace coopref {

SlangScalars::SlangScalars(const Case& test, const DeviceInfo& device)
    : ShaderWriter(test, device) {
  for (ArrayId id; id.index < program_.arrays.size(); ++id.index) {
    // A CUDA kernel gets its buffers as pointers, and Slang has no coherent accesses there.
    const bool is_parameter = is_for_cuda() && program_[id].storage == Storage::buffer;
    handles_.push_back(is_parameter ? Handle::pointer : handle_of(program_, id));
  }
}

std::string SlangScalars::type_name(Type type, std::uint32_t width) {
  static const std::map<Type, std::string_view> scalars = {
      {Type::f64, "double"},    {Type::f32, "float"},      {Type::f16, "half"},
      {Type::bf16, "BFloat16"}, {Type::e4m3, "FloatE4M3"}, {Type::e5m2, "FloatE5M2"},
      {Type::s32, "int"},       {Type::u32, "uint"},       {Type::s16, "int16_t"},
      {Type::u16, "uint16_t"},  {Type::s8, "int8_t"},      {Type::u8, "uint8_t"}};
  const auto found = scalars.find(type);
  if (found == scalars.end()) throw Unsupported(fmt::format("Slang has no {}", type));
  if (width == 1) return std::string(found->second);
  return fmt::format("vector<{}, {}>", found->second, width);
}

std::string SlangScalars::from_bits(Type type, const std::string& bits) {
  if (!is_float(type)) return fmt::format("{}({})", type_name(type), bits);
  if (type == Type::f64) return fmt::format("bit_cast<double>({})", bits);
  return fmt::format("bit_cast<{}>(uint{}_t({}))", type_name(type), format_of(type).width, bits);
}

std::string SlangScalars::to_bits(Type type, const std::string& value) {
  if (!is_float(type)) return value;
  if (type == Type::f64) return fmt::format("bit_cast<uint2>({})", value);
  return fmt::format("bit_cast<uint{}_t>({})", format_of(type).width, value);
}

// Slang converts bf16 and the 8-bit floats to floats only, and from floats and `int`.
std::string SlangScalars::converted(Type to, Type from, const std::string& value) {
  if (!has_arithmetic(from) && !is_float(to))
    return fmt::format("{}(float({}))", type_name(to), value);
  if (!has_arithmetic(to) && !is_float(from))
    return fmt::format("{}({}({}))", type_name(to), from == Type::u32 ? "double" : "int", value);
  return fmt::format("{}({})", type_name(to), value);
}

std::string_view SlangScalars::function_name(FormulaFunction function) const {
  return function == FormulaFunction::inversesqrt ? "rsqrt" : name_of(function);
}

std::string SlangScalars::constant_text(const Expr& constant) {
  const Type type = constant.type;
  if (type == Type::u32) return word(constant);
  if (has_float_literal(constant))
    return fmt::format("{}({:#}l)", type_name(type), to_double(type, constant.bits));
  const std::string low = word(constant);
  return from_bits(type,
                   type == Type::f64 ? fmt::format("uint2({}, {})", low, word(constant, 1)) : low);
}

/// A buffer's pointer is to its scalars; only a shared array has vectors.
std::string SlangScalars::entry_text(ArrayId id, const Expr& index) {
  const Array& array = program_[id];
  const std::string at = text(index);
  if (handle(id) == Handle::byte_address)
    return fmt::format("{}.Load<{}>({} * {}u)", id, type_name(array.scalar), at,
                       size_of(array.scalar));
  if (array.storage == Storage::buffer || array.width == 1) return fmt::format("{}[{}]", id, at);
  return fmt::format("{0}[{1} / {2}u][{1} % {2}u]", id, at, array.width);
}

void SlangScalars::write_entry(ArrayId id, const Expr& index, const Expr& value) {
  const bool by_bytes = handle(id) == Handle::byte_address;
  const std::string target = by_bytes ? text(index) : entry_text(id, index);
  if (!by_bytes) return line("{} = {};", target, text(value));
  line("{}.Store<{}>({} * {}u, {});", id, type_name(value.type), target, size_of(value.type),
       text(value));
}

std::string SlangScalars::leaf_text(const Expr& expr) {
  using enum Expr::Kind;
  switch (expr.kind) {
    case workgroup_id:
    case subgroup_id:
    case invocation_id:
      return std::string(name_of(expr.kind));
    case length:
      return fmt::format("uint({}.getCount())", name({expr.index}));
    case component:
      return fmt::format("{}[int({})]", name({expr.index}), text(expr.operands[0]));
    case entry:
      return entry_text({expr.index}, expr.operands[0]);
    case argument:
      return argument_name(expr);
    case record:
      return fmt::format("record->scalars[{}]", text(expr.operands[0]));
    default:
      return constant_text(expr);
  }
}

}  // namespace coopref
