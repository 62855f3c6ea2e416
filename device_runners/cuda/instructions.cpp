#include "device_runners/cuda/instructions.h"

namespace coopref {
namespace {

/// PTX has no unsigned accumulator; sums that wrap have the same bits in s32.
std::string_view ptx_type(Type type) { return name_of(type == Type::u32 ? Type::s32 : type); }

/// One asm statement, whose operands are numbered as they are added.
class Asm {
 public:
  explicit Asm(Type accumulator) : constraint_(accumulator == Type::f64 ? 'l' : 'r') {}

  /// Outputs come first.
  std::string outputs(std::string_view array, std::uint32_t count, char mode) {
    return registers(outputs_, std::string(1, mode), array, count);
  }
  std::string inputs(std::string_view array, std::uint32_t count) {
    return registers(inputs_, "", array, count);
  }
  std::string input(char constraint, std::string_view value) {
    inputs_.push_back(fmt::format("\"{}\"({})", constraint, value));
    return last();
  }

  std::string statement(std::string_view text) const {
    return fmt::format("asm volatile(\"{}\" : {} : {} : \"memory\");", text,
                       fmt::join(outputs_, ", "), fmt::join(inputs_, ", "));
  }

 private:
  std::string last() const { return fmt::format("%{}", outputs_.size() + inputs_.size() - 1); }

  std::string registers(std::vector<std::string>& operands, const std::string& mode,
                        std::string_view array, std::uint32_t count) {
    std::vector<std::string> numbers;
    for (std::uint32_t i = 0; i < count; ++i) {
      operands.push_back(fmt::format("\"{}{}\"({}[{}])", mode, constraint_, array, i));
      numbers.push_back(last());
    }
    return fmt::format("{{{}}}", fmt::join(numbers, ", "));
  }

  char constraint_;
  std::vector<std::string> outputs_, inputs_;
};

/// The registers that each thread holds of an operand.
std::uint32_t words(const Form& form, Use use) {
  const MatrixType type = form.operand(use);
  // These fragments hold copies, and are of one size for all shapes.
  if (form.path == "wmma" && type.component == Type::f16 && use != Use::accumulator) return 8;
  const std::uint32_t threads = form.path == "wgmma" && use != Use::b ? 128 : 32;
  return type.size() / threads * size_of(type.component) / (type.component == Type::f64 ? 8 : 4);
}

std::string shape_text(const Form& form) {
  return fmt::format("m{}n{}k{}", form.shape.m, form.shape.n, form.shape.k);
}

std::string_view layout_text(MemoryLayout layout) {
  return layout == MemoryLayout::row_major ? "row" : "col";
}

/// mma and wmma: D and C are the same registers.
std::string register_product(const Form& form, MemoryLayout a_layout, MemoryLayout b_layout) {
  const auto [a, b, c] = form.types;
  Asm code(c);
  const std::string d_regs = code.outputs("c", words(form, Use::accumulator), '+');
  const std::string a_regs = code.inputs("a", words(form, Use::a));
  const std::string b_regs = code.inputs("b", words(form, Use::b));
  const std::string opcode =
      form.path == "mma" ? fmt::format("mma.sync.aligned.{}.row.col{}", shape_text(form),
                                       form.saturating ? ".satfinite" : "")
                         : fmt::format("wmma.mma.sync.aligned.{}.{}.{}", layout_text(a_layout),
                                       layout_text(b_layout), shape_text(form));
  const std::string inputs =
      form.path == "wmma" && a == Type::f16 ? "" : fmt::format(".{}.{}", a, b);
  return fmt::format("  static void run(Word* c, const Word* a, const Word* b) {{\n    {}\n  }}\n",
                     code.statement(fmt::format("{0}.{1}{2}.{1} {3}, {4}, {5}, {3};", opcode,
                                                ptx_type(c), inputs, d_regs, a_regs, b_regs)));
}

/// wgmma: A is in registers, and `b` describes a tile in shared memory.
std::string warpgroup_product(const Form& form) {
  const auto [a, b, c] = form.types;
  Asm code(c);
  const std::string d_regs = code.outputs("c", words(form, Use::accumulator), '+');
  const std::string a_regs = code.inputs("a", words(form, Use::a));
  const std::string descriptor = code.input('l', "b");
  // Floats take the signs of A and B, and those of 16 bits whether B is transposed.
  const std::string_view options = !is_float(a) ? "" : size_of(a) == 2 ? ", 1, 1, 0" : ", 1, 1";
  return fmt::format(
      "  static void run(Word* c, const Word* a, u64 b) {{\n    {}\n  }}\n",
      code.statement(
          fmt::format("{{ .reg .pred add_c; setp.eq.b32 add_c, 0, 0; wgmma.fence.sync.aligned; "
                      "wgmma.mma_async.sync.aligned.{}.{}.{}.{} {}, {}, {}, add_c{}; "
                      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }}",
                      shape_text(form), ptx_type(c), a, b, d_regs, a_regs, descriptor, options)));
}

std::string wmma_transfer(const Form& form, Use use, bool store, MemoryLayout layout) {
  const Type type = form.operand(use).component;
  Asm code(form.types.accumulator);
  const std::string regs =
      store ? code.inputs("x", words(form, use)) : code.outputs("x", words(form, use), '=');
  const std::string address = "[" + code.input('l', "address") + "]";
  const std::string stride = code.input('r', "stride");
  return code.statement(
      fmt::format("wmma.{}.{}.sync.aligned.{}.{}.{} {}, {}, {};", store ? "store" : "load",
                  store ? 'd' : "abc"[static_cast<int>(use)], layout_text(layout), shape_text(form),
                  ptx_type(type), store ? address : regs, store ? regs : address, stride));
}

/// A and B have one layout, that of the multiply-add; an accumulator is moved in either.
std::string wmma_operand(const Form& form, Use use, MemoryLayout layout) {
  const MatrixType type = form.operand(use);
  const bool either = use == Use::accumulator;
  std::string text = fmt::format(
      "  struct {} {{\n    using Component = {};\n    using Register = Word;\n"
      "    static constexpr int rows = {}, columns = {}, words = {};\n    static constexpr Layout "
      "layout = {};\n",
      "ABC"[static_cast<int>(use)], type.component, type.rows, type.columns, words(form, use),
      layout == MemoryLayout::row_major ? "row_major" : "column_major");
  for (const bool store : {false, true}) {
    if (store && !either) break;
    text += fmt::format("    static void {}({}Word* x, u8* address, uint stride, Layout as) {{\n",
                        store ? "store" : "load", store ? "const " : "");
    if (either) {
      text += fmt::format("      if (as == column_major) {}\n      else ",
                          wmma_transfer(form, use, store, MemoryLayout::column_major));
    }
    text += fmt::format("{}{}\n    }}\n", either ? "" : "      ",
                        wmma_transfer(form, use, store, layout));
  }
  return text + "  };\n";
}

}  // namespace

std::string instruction_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b) {
  std::string text = fmt::format(
      "struct {} {{\n  using Word = {};\n  static constexpr int m = {}, n = {}, k = {};\n", name,
      form.types.accumulator == Type::f64 ? "u64" : "u32", form.shape.m, form.shape.n,
      form.shape.k);
  if (form.path == "wmma") {
    text += wmma_operand(form, Use::a, a) + wmma_operand(form, Use::b, b) +
            wmma_operand(form, Use::accumulator, MemoryLayout::row_major);
  }
  return text + (form.path == "wgmma" ? warpgroup_product(form) : register_product(form, a, b)) +
         "};\n";
}

}  // namespace coopref
