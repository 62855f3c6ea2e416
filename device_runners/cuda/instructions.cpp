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
    return registers(outputs_, std::string(1, mode), array, count, 0);
  }
  std::string inputs(std::string_view array, std::uint32_t count, std::uint32_t first = 0) {
    return registers(inputs_, "", array, count, first);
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
                        std::string_view array, std::uint32_t count, std::uint32_t first) {
    std::vector<std::string> numbers;
    for (std::uint32_t i = first; i < first + count; ++i) {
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
  const std::uint32_t stored = type.size() / (form.sparse && use == Use::a ? 2 : 1);
  return stored / threads * size_of(type.component) / (type.component == Type::f64 ? 8 : 4);
}

std::string shape_text(const Form& form) {
  return fmt::format("m{}n{}k{}", form.shape.m, form.shape.n, form.shape.k);
}

std::string_view layout_text(MemoryLayout layout) {
  return layout == MemoryLayout::row_major ? "row" : "col";
}

std::string_view layout_name(MemoryLayout layout) {
  return layout == MemoryLayout::row_major ? "row_major" : "column_major";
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

/// One group of wgmma. `b` holds a descriptor for each step, and so does `a` unless it holds A.
std::string warpgroup_product(const Form& form, const WgmmaShape& shape,
                              const std::optional<MetadataStyle>& metadata) {
  const auto [a, b, c] = form.types;
  Asm code(c);
  const std::string d_regs = code.outputs("c", words(form, Use::accumulator), '+');
  // Floats take the signs of A and B, and those of 16 bits whether each descriptor is transposed.
  std::string options = is_float(a) ? ", 1, 1" : "";
  if (size_of(a) == 2 && shape.a_shared) options += fmt::format(", {:d}", shape.a.transposed);
  if (size_of(a) == 2) options += fmt::format(", {:d}", shape.b.transposed);
  std::string group;
  for (std::uint32_t step = 0; step < shape.steps; ++step) {
    const std::uint32_t count = words(form, Use::a);
    const std::string left = shape.a_shared ? code.input('l', fmt::format("a[{}]", step))
                                            : code.inputs("a", count, step * count);
    std::string right = code.input('l', fmt::format("b[{}]", step));
    if (metadata) {
      right += fmt::format(", {}, {}", code.input('r', fmt::format("metadata[{}]", step)),
                           metadata->selector);
    }
    group += fmt::format("wgmma.mma_async{}.sync.aligned.{}.{}.{}.{} {}, {}, {}, add_c{}; ",
                         metadata ? ".sp" : "", shape_text(form), ptx_type(c), a, b, d_regs, left,
                         right, options);
  }
  return fmt::format(
      "  static void run(Word* c, const {}* a, const u64* b, const u32* metadata) {{\n    {}\n  "
      "}}\n",
      shape.a_shared ? "u64" : "Word",
      code.statement(
          fmt::format("{{ .reg .pred add_c; setp.eq.b32 add_c, 0, 0; wgmma.fence.sync.aligned; {}"
                      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }}",
                      group)));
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
      layout_name(layout));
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

std::string struct_head(std::string_view name, const Form& form) {
  return fmt::format(
      "struct {} {{\n  using Word = {};\n  static constexpr int m = {}, n = {}, k = {};\n", name,
      form.types.accumulator == Type::f64 ? "u64" : "u32", form.shape.m, form.shape.n,
      form.shape.k);
}

std::string metadata_constants(const MetadataStyle& metadata) {
  return fmt::format(
      "  static constexpr int selector = {};\n  static constexpr bool unordered = {};\n",
      metadata.selector, metadata.unordered);
}

/// A struct whose instruction takes `count` words in `x`.
std::string move_struct(std::string_view name, std::uint32_t count, std::string_view parameters,
                        std::string_view statement) {
  return fmt::format(
      "struct {} {{\n  static constexpr int count = {};\n"
      "  static void run(u32* x, {}) {{\n    {}\n  }}\n}};\n",
      name, count, parameters, statement);
}

}  // namespace

std::string instruction_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b) {
  std::string text = struct_head(name, form);
  if (form.path == "wmma") {
    text += wmma_operand(form, Use::a, a) + wmma_operand(form, Use::b, b) +
            wmma_operand(form, Use::accumulator, MemoryLayout::row_major);
  }
  return text + register_product(form, a, b) + "};\n";
}

std::string header_wmma_struct(std::string_view name, const Form& form, MemoryLayout a,
                               MemoryLayout b) {
  return fmt::format("using {} = HeaderWmma<{}, {}, {}, {}, {}, {}, {}>;\n", name, form.types.a,
                     form.types.accumulator, form.shape.m, form.shape.n, form.shape.k,
                     layout_name(a), layout_name(b));
}

std::string wgmma_struct(std::string_view name, const Form& form, const WgmmaShape& shape,
                         const std::optional<MetadataStyle>& metadata) {
  Form widened = form;
  widened.shape.n = shape.n;
  return fmt::format(
      "{}  static constexpr int steps = {}, a_swizzle = {}, b_swizzle = {};\n"
      "  static constexpr bool a_shared = {}, a_transposed = {}, b_transposed = {};\n"
      "  static constexpr bool sparse = {};\n{}{}}};\n",
      struct_head(name, widened), shape.steps, shape.a.swizzle, shape.b.swizzle, shape.a_shared,
      shape.a.transposed, shape.b.transposed, form.sparse,
      metadata_constants(metadata.value_or(MetadataStyle{})),
      warpgroup_product(widened, shape, metadata));
}

std::string sparse_mma_struct(std::string_view name, const Form& form,
                              const MetadataStyle& metadata) {
  const auto [a, b, c] = form.types;
  Asm code(c);
  const std::string d_regs = code.outputs("c", words(form, Use::accumulator), '+');
  const std::string a_regs = code.inputs("a", words(form, Use::a));
  const std::string b_regs = code.inputs("b", words(form, Use::b));
  const std::string text =
      fmt::format("{0}.sync.aligned.{1}.row.col{2}.{3}.{4}.{5}.{3} {6}, {7}, {8}, {6}, {9}, {10};",
                  metadata.mma_opcode(), shape_text(form), form.saturating ? ".satfinite" : "", c,
                  a, b, d_regs, a_regs, b_regs, code.input('r', "metadata"), metadata.selector);
  return fmt::format(
      "{}{}  static void run(Word* c, const Word* a, const Word* b, Word metadata) {{\n    {}\n  "
      "}}\n}};\n",
      struct_head(name, form), metadata_constants(metadata), code.statement(text));
}

std::string matrix_move_struct(std::string_view name, const Route& route) {
  Asm code(Type::u32);
  const std::string regs =
      route.stores ? code.inputs("x", route.matrices) : code.outputs("x", route.matrices, '=');
  const std::string address = "[" + code.input('r', "address") + "]";
  return move_struct(
      name, route.matrices, "u32 address",
      code.statement(fmt::format("{}matrix.sync.aligned.m8n8.x{}{}.shared.b16 {}, {};",
                                 route.stores ? "st" : "ld", route.matrices,
                                 route.transposes ? ".trans" : "", route.stores ? address : regs,
                                 route.stores ? regs : address)));
}

std::string tensor_copy_struct(std::string_view name, const Route& route, std::uint32_t rank) {
  Asm code(Type::u32);
  const std::string corner = code.inputs("x", rank), box = code.input('r', "box");
  const std::string tensor = fmt::format("[{}, {}]", code.input('l', "map"), corner);
  const std::string rest =
      route.stores
          ? fmt::format("global.shared::cta.bulk_group {}, [{}]", tensor, box)
          : fmt::format("shared::cluster.global.mbarrier::complete_tx::bytes [{}], {}, [{}]", box,
                        tensor, code.input('r', "mbarrier"));
  return move_struct(name, rank, "u32 box, u8* map, u32 mbarrier",
                     code.statement(fmt::format("cp.async.bulk.tensor.{}d.{};", rank, rest)));
}

}  // namespace coopref
