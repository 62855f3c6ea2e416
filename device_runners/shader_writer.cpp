#include "device_runners/shader_writer.h"

#include <algorithm>

#include "emulator/matrix/exactness.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

bool is_narrow_float(Type type) { return is_float(type) && size_of(type) < 4; }

}  // namespace

bool has_float_literal(const Expr& constant) {
  const Type type = constant.type;
  return constant.spelling == ConstantKind::literal && is_float(type) &&
         is_plain(type, to_double(type, constant.bits)) &&
         constant.bits != format_of(type).sign_bit();
}

Expr ShaderWriter::at_run_time(Expr expr) {
  for_each_node(expr, [](Expr& node) {
    if (node.kind == Expr::Kind::constant) node.spelling = ConstantKind::runtime;
  });
  return expr;
}

std::string ShaderWriter::rounded(Type type, const std::string& value) {
  const std::string zero = text(at_run_time(expr::u32(0)));
  return from_bits(type, fmt::format("uint({}) + {}", to_bits(type, value), zero));
}

bool ShaderWriter::needs_rounding(MatrixId converted, Type from) const {
  const Type to = program_[converted].component;
  if (from == to || !is_narrow_float(to)) return false;
  // It does if it can reach another conversion with no arithmetic and no memory between.
  return std::ranges::any_of(all_statements(program_.body), [&](const Statement* statement) {
    const auto parts = parts_of(*statement);
    // A matrix unit needs its operands narrow, but a software driver widens them. So does a GPU
    // that divides only in f32.
    const auto* arithmetic = statement->as<op::Arithmetic>();
    const bool hands_on = (device_.dialect.software && statement->as<op::MulAdd>()) ||
                          (arithmetic && arithmetic->operation == Operator::divide) ||
                          statement->as<op::Convert>() || statement->as<op::Transpose>() ||
                          !parts.functions.empty();
    return hands_on && std::any_of(parts.matrices.begin() + 1, parts.matrices.end(),
                                   [&](const MatrixId* used) { return *used == converted; });
  });
}

std::string ShaderWriter::binary_text(const Expr& expr) {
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
    case Operator::remainder:  // Vulkan's % is undefined on negative operands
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

std::string ShaderWriter::text(const Expr& expr) {
  using enum Expr::Kind;
  const auto operand = [&](std::size_t i) { return text(expr.operands[i]); };
  switch (expr.kind) {
    case binary:
      return binary_text(expr);
    case negate:
      return fmt::format("(-{})", operand(0));
    case convert: {
      std::string value = converted(expr.type, expr.operands[0].type, operand(0));
      return is_narrow_float(expr.type) ? rounded(expr.type, value) : value;
    }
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
      return rounded(
          expr.type,
          fmt::format("{}({})", function_name(static_cast<FormulaFunction>(expr.index)), operands));
    }
    case counter:
      return format_as(CounterId{expr.index});
    default:
      return leaf_text(expr);
  }
}

std::uint32_t ShaderWriter::specialize(std::uint32_t value) {
  const auto id = static_cast<std::uint32_t>(kernel_.specialization.size());
  write_bits(kernel_.specialization.emplace_back(id, Bytes(4)).value.data(), 4, value);
  return id;
}

Kernel ShaderWriter::finish(std::string source) {
  kernel_.source = std::move(source);
  kernel_.own_buffers = {runtime_constants()};
  kernel_.workgroups[0] = test_.launch.workgroups;
  kernel_.local_size[0] = test_.launch.workgroup_size();
  kernel_.subgroup_size = test_.launch.subgroup_size;
  return std::move(kernel_);
}

}  // namespace coopref
