#include "emulator/program/listing.h"

namespace coopref {
namespace {

std::string text(const Expr& expr, bool nested = false);

std::string constant_text(const Expr& expr) {
  // Small negative numbers are what a large u32 nearly always stands for.
  const std::string value =
      expr.type == Type::u32
          ? fmt::to_string(to_integer(expr.bits >> 20 == 0xFFF ? Type::s32 : Type::u32, expr.bits))
          : fmt::format("{} {}", expr.type, describe(expr.type, expr.bits));
  return expr.spelling == ConstantKind::literal ? value
                                                : fmt::format("{}({})", expr.spelling, value);
}

std::string text(const Expr& expr, bool nested) {
  using enum Expr::Kind;
  constexpr auto symbols =
      name_list("+", "-", "*", "/", "", "", "<", "==", "%", "&", "|", "^", "<<", ">>");
  const auto operand = [&](std::size_t i, bool inner = false) {
    return text(expr.operands[i], inner);
  };
  switch (expr.kind) {
    case constant:
      return constant_text(expr);
    case binary: {
      const std::string_view symbol = symbols[static_cast<int>(expr.op)];
      if (symbol.empty()) return fmt::format("{}({}, {})", expr.op, operand(0), operand(1));
      const std::string infix = fmt::format("{} {} {}", operand(0, true), symbol, operand(1, true));
      return nested ? "(" + infix + ")" : infix;
    }
    case negate:
      return "-" + operand(0, true);
    case convert:
      return fmt::format("{}({})", expr.type, operand(0));
    case bitcast:
      return fmt::format("bitcast<{}>({})", expr.type, operand(0));
    case select:
      return fmt::format("select({}, {}, {})", operand(0), operand(1), operand(2));
    case call:
      return fmt::format("{}({}{})", static_cast<FormulaFunction>(expr.index), operand(0),
                         expr.operands.size() > 1 ? ", " + operand(1) : "");
    case counter:
      return format_as(CounterId{expr.index});
    case length:
      return fmt::format("length({})", MatrixId{expr.index});
    case component:
      return fmt::format("{}[{}]", MatrixId{expr.index}, operand(0));
    case entry:
      return fmt::format("{}[{}]", ArrayId{expr.index}, operand(0));
    case argument:
      return fmt::format("x{}", expr.index);
    case record:
      return fmt::format("record[{}]", operand(0));
    default:
      return std::string(name_of(expr.kind));
  }
}

/// One field of a statement; empty if it is off or absent.
template <class T>
std::string field_text(std::string_view name, const T& field) {
  if constexpr (std::same_as<T, Expr>) {
    return name.empty() ? text(field) : fmt::format("{}: {}", name, text(field));
  } else if constexpr (std::same_as<T, bool>) {
    return field ? std::string(name) : "";
  } else if constexpr (std::integral<T>) {
    return fmt::format("{}: {}", name, field);
  } else if constexpr (requires { field.has_value(); }) {
    return field ? field_text(name, *field) : "";
  } else if constexpr (std::same_as<T, Block>) {
    return "";
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    std::vector<std::string> items;
    items.reserve(field.size());
    for (const auto& item : field) items.push_back(field_text("", item));
    return fmt::to_string(fmt::join(items, ", "));
  } else {
    return fmt::format("{}", field);
  }
}

class Lister {
 public:
  std::string out;

  void block(const Block& statements, std::size_t depth) {
    for (const Statement& statement : statements) {
      const std::string margin(2 * depth, ' ');
      out += fmt::format("{:4}  {}", ++number_, margin);
      if (const auto* loop = statement.as<op::Loop>()) {
        out += fmt::format("for {} below {}{}\n", loop->counter, text(loop->count),
                           loop->unroll ? ", unrolled" : "");
        block(loop->body, depth + 1);
      } else if (const auto* branch = statement.as<op::Branch>()) {
        out += fmt::format("if {}\n", text(branch->condition));
        block(branch->then, depth + 1);
        if (!branch->otherwise.empty()) out += fmt::format("      {}else\n", margin);
        block(branch->otherwise, depth + 1);
      } else if (const auto* each = statement.as<op::Invocations>()) {
        out += "in each invocation\n";
        block(each->body, depth + 1);
      } else {
        call(statement);
      }
    }
  }

 private:
  void call(const Statement& statement) {
    std::vector<std::string> arguments;
    const auto add = [&](std::string_view name, const auto& field) {
      const std::string argument = field_text(name, field);
      if (name == "result") {
        out += argument + " = ";
      } else if (!argument.empty()) {
        arguments.push_back(argument);
      }
    };
    std::visit([&](const auto& operation) { for_each_field(operation, add); }, statement);
    out += fmt::format("{}({})\n", statement.name(), fmt::join(arguments, ", "));
  }

  std::uint32_t number_ = 0;
};

std::string toolchain_line(const Toolchain& tools) {
  std::vector<std::string> parts;
  if (tools.language != Language::glsl) parts.emplace_back(name_of(tools.language));
  if (tools.private_shared) parts.emplace_back("private accesses to shared arrays");
  if (!tools.passes.empty())
    parts.push_back(fmt::format("spirv-opt --{}", fmt::join(tools.passes, " --")));
  if (tools.ptxas_level) parts.push_back(fmt::format("ptxas -O{}", *tools.ptxas_level));
  return parts.empty() ? "" : fmt::format("through: {}\n", fmt::join(parts, ", "));
}

}  // namespace

std::string listing(const Case& test) {
  const Program& program = test.program;
  std::string out = fmt::format("launch: {} x {} subgroups of {}{}{}\n", test.launch.workgroups,
                                test.launch.subgroups, test.launch.subgroup_size,
                                program.specialized_shapes ? ", specialized shapes" : "",
                                program.maintenance1 ? ", maintenance1" : "");
  out += toolchain_line(program.toolchain);
  for (ArrayId id; const Array& array : program.arrays) {
    out +=
        fmt::format("{}: {} {}{}[{}]{}\n", ArrayId{id.index++}, array.storage, array.scalar,
                    array.width > 1 ? fmt::format("x{}", array.width) : "", array.length,
                    array.handle == Handle::structured ? "" : fmt::format(" ({})", array.handle));
  }
  for (MatrixId id; const auto& [type, home] : program.matrices) {
    out += fmt::format("{}: {}{}\n", MatrixId{id.index++}, type,
                       home == MatrixPlacement::local ? "" : fmt::format(" ({})", home));
  }
  for (LayoutId id; const TensorLayoutType& type : program.layouts) {
    out += fmt::format("{}: layout of rank {}, clamp mode {}\n", LayoutId{id.index++}, type.rank,
                       type.clamp_mode);
  }
  for (ViewId id; const TensorViewType& type : program.views) {
    out += fmt::format("{}: view {} {} dimensions\n", ViewId{id.index++}, type.permutation,
                       type.has_dimensions ? "with" : "without");
  }
  for (FunctionId id; const auto& [parameters, body, record] : program.functions) {
    out += fmt::format("{}: ({}){} -> {}\n", FunctionId{id.index++}, fmt::join(parameters, ", "),
                       record ? fmt::format(" on {}[{}]", record->scalar, record->length) : "",
                       text(body));
  }
  Lister lister;
  lister.block(program.body, 0);
  return out + lister.out;
}

}  // namespace coopref
