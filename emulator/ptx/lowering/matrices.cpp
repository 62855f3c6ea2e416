// ldmatrix, stmatrix, mma, wmma and wgmma (ISA 9.7.14 and 9.7.15).
#include <cstdio>

#include "emulator/numeric/sparse.h"
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

Shape take_shape(Line& in) {
  const auto text = in.take_if(
      [](std::string_view each) { return each.starts_with('m') && each.find('k') != each.npos; });
  if (!text) in.lack();
  Shape shape{};
  const std::string digits(*text);
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow.
  if (std::sscanf(digits.c_str(), "m%3un%3uk%3u", &shape.m, &shape.n, &shape.k) != 3) in.lack();
  if (shape.m % 8 != 0 || shape.n % 8 != 0 || shape.m * shape.n * shape.k == 0 || shape.n > 256)
    in.lack();
  return shape;
}

Type element_type(Line& in, const Suffix& suffix) {
  if (suffix.count != 1 || suffix.name.starts_with('b') != (suffix.format == Type::bf16) ||
      (!suffix.format && suffix.width > 32))
    in.lack();
  return parse_name<Type>(suffix.name);
}

/// The rule by which the profile's GPU sums this instruction.
const Summation* summation_for(Line& in, std::string_view path, const MulAddTypes& types,
                               const Shape& shape, bool is_sparse = false) {
  const Profile& profile = *in.b.program.profile;
  const bool of_warpgroup = path == "wgmma";
  MulAddRequest request{types, shape, of_warpgroup ? Scope::workgroup : Scope::subgroup,
                        false, path,  is_sparse};
  const Form* form =
      profile.capabilities.find_form(request, {1, of_warpgroup ? 4U : 1U, warp_size});
  // Every shape of a warp sums integers exactly, and f64 as a chain of fused multiply-adds.
  static const Summation exact = ExactSum{}, chain = ExactSum{1};
  const bool is_integer =
      !is_float(types.a) && !is_float(types.b) && types.accumulator == Type::s32;
  if (!form && !of_warpgroup && is_integer) return &exact;
  if (!form && !of_warpgroup && types == MulAddTypes{Type::f64, Type::f64, Type::f64})
    return &chain;
  if (!form || !form->summation) in.lack(fmt::format("a form of the profile {}", profile.name));
  if (form->evidence == Evidence::assumed) in.b.note(simt::Inexactness::summation);
  return &*form->summation;
}

FragmentShape fragment_shape(Line& in, Use use, Type type, const Shape& shape) {
  const std::uint32_t bits = format_of(type).width;
  FragmentShape made{use == Use::b ? shape.k : shape.m, use == Use::a ? shape.k : shape.n, bits,
                     use == Use::accumulator ? 2 : std::max(32 / bits, 1U)};
  // wmma's 8 x 32 is its 32 x 8, transposed.
  const bool is_turned = shape.m == 8 && shape.n == 32;
  made.lines_are_columns = use == Use::b || (use == Use::accumulator && is_turned);
  made.in_pairs = use != Use::b || is_turned;
  const std::uint32_t along = made.lines_are_columns ? made.rows : made.columns;
  const std::uint32_t bytes = made.rows * made.columns * size_of(type);
  if (along % (4 * made.run) != 0 || made.run * bits < 32 ||
      (in.instruction.mnemonic != "wgmma" && bytes > 2048))
    in.lack();
  return made;
}

std::vector<Register> words_of(Line& in, std::size_t index, std::uint32_t width, std::size_t count,
                               bool is_result) {
  std::vector<Register> words;
  for (const syntax::Operand& element : in.elements(index, count)) {
    const bool is_register = element.kind == syntax::Operand::Kind::reg &&
                             in.routine.registers[element.index].width == width;
    if (is_result && !is_register && element.kind != syntax::Operand::Kind::sink) {
      in.fail(fmt::format("its results go to registers of {} bits", width));
    }
    const Value value = is_register ? in.routine.registers[element.index]
                        : is_result ? in.b.temporary(width)
                                    : in.read(element, width);
    const simt::Range range = value.scalar().range();
    for (Register word = range.first; word < range.end(); ++word) words.push_back(word);
  }
  return words;
}

Fragment fragment(Line& in, std::size_t index, const FragmentShape& shape, bool is_result,
                  bool has_copies = false) {
  Fragment made{in.b.layout(shape)};
  const std::uint32_t width = std::max(shape.bits, 32U), count = made.layout->words() * 32 / width;
  made.words = words_of(in, index, width, has_copies ? std::max(count, 8U) : count, is_result);
  return made;
}

void move_matrices(Line& in) {
  const bool stores = in.instruction.mnemonic == "stmatrix";
  in.ignore({"sync", "aligned"});
  const auto count = in.take_one("x1", "x2", "x4");
  if (!count || !in.take("m8n8") || !in.take("b16")) in.lack();
  in.b.add(step::MoveMatrices{in.address(stores ? 0 : 1, in.take_space()),
                              words_of(in, stores ? 1 : 0, 32, 1U << *count, !stores), stores,
                              in.take("trans")});
}

void multiply_fragments(Line& in, std::string_view path, const Shape& shape) {
  const Type d = element_type(in, in.type());
  MulAddTypes types{Type::f16, Type::f16, element_type(in, in.type())};
  if (const auto b = in.take_type())
    types = {types.accumulator, element_type(in, *b), element_type(in, in.type())};
  if (d != types.accumulator) in.lack("a D of another type than C");
  if (types.a == Type::f64) in.take("rn");
  const bool has_copies = path == "wmma" && types.a == Type::f16;
  const FragmentShape sums = fragment_shape(in, Use::accumulator, d, shape);
  const Summation* summation = summation_for(in, path, types, shape);
  const std::size_t steps = in.b.program.code.size();
  std::vector<TileProduct>& run = in.kernel.run_of_products;
  run.push_back({in.b.site, summation, types, fragment(in, 0, sums, true),
                 fragment(in, 1, fragment_shape(in, Use::a, types.a, shape), false, has_copies),
                 fragment(in, 2, fragment_shape(in, Use::b, types.b, shape), false, has_copies),
                 fragment(in, 3, sums, false), !is_float(d) && in.take("satfinite")});
  // It waits for the next one, unless it has operands in temporaries.
  if (steps != in.b.program.code.size() || !in.routine.usage.is_repeated(in.b.site)) {
    emit_products(in.b, std::exchange(run, {}));
  }
}

/// The metadata is the operand at `index`, and the selector follows it.
step::Metadata metadata_at(Line& in, std::size_t index, Type a, std::uint32_t k, bool is_ordered) {
  const Register word = in.read(index, 32).scalar().first;
  // Four lanes have room for 16 groups of two rows.
  const Bits selector = in.immediate(index + 1), choices = 16 / (k / group_length(a));
  if (selector >= choices) {
    in.fail(fmt::format("the sparsity selector of this shape is at most {}, not {}", choices - 1,
                        selector));
  }
  return {word, static_cast<std::uint32_t>(selector), is_ordered};
}

void multiply_sparse_fragments(Line& in, bool is_ordered) {
  const Shape shape = take_shape(in);
  const Type d = element_type(in, in.type()), a = element_type(in, in.type()),
             b = element_type(in, in.type());
  const MulAddTypes types{a, b, element_type(in, in.type())};
  if (d != types.accumulator) in.lack("a D of another type than C");
  const int width = format_of(a).width;
  if (shape.m != 16 || shape.n != 8 || width > 32 || (width > 8 && !is_float(a)) ||
      format_of(b).width != width || (shape.k * width != 256 && shape.k * width != 512)) {
    in.lack();
  }
  FragmentShape stored = fragment_shape(in, Use::a, a, {shape.m, shape.n, shape.k / 2});
  stored.pitch = shape.k;
  const FragmentShape sums = fragment_shape(in, Use::accumulator, d, shape);
  in.b.add(step::Multiply{summation_for(in, "mma", types, shape, true),
                          types,
                          shape,
                          !is_float(d) && in.take("satfinite"),
                          {{fragment(in, 0, sums, true)}},
                          {{fragment(in, 1, stored, false)}},
                          {{fragment(in, 2, fragment_shape(in, Use::b, b, shape), false)}},
                          {{fragment(in, 3, sums, false)}},
                          metadata_at(in, 4, a, shape.k, is_ordered)});
}

void lower_mma(Line& in) {
  in.ignore({"sync", "aligned", "row", "col"});
  if (const auto sparse = in.take_one("sp", "sp::ordered_metadata"))
    return multiply_sparse_fragments(in, sparse == 1);
  multiply_fragments(in, "mma", take_shape(in));
}

void lower_wmma(Line& in) {
  in.ignore({"sync", "aligned"});
  const Shape shape = take_shape(in);
  const bool column_major = in.take_one("row", "col") == 1;
  if (in.take("mma")) {
    in.take_one("row", "col");  // fragments hold the same elements, whatever the layout in memory
    return multiply_fragments(in, "wmma", shape);
  }
  const bool stores = in.take_one("load", "store") == 1;
  const auto matrix = in.take_one("a", "b", "c", "d");
  if (!matrix || stores != (matrix == 3)) in.lack();
  const Use use = matrix == 0 ? Use::a : matrix == 1 ? Use::b : Use::accumulator;
  const Type type = element_type(in, in.type());
  const FragmentShape held = fragment_shape(in, use, type, shape);
  const Value stride =
      in.count() > 2 ? in.read(2, 32) : in.b.constant(column_major ? held.rows : held.columns, 32);
  in.b.add(step::MoveFragment{
      in.address(stores ? 0 : 1, in.take_space()), stride.scalar().first,
      fragment(in, stores ? 1 : 0, held, !stores, type == Type::f16 && use != Use::accumulator),
      stores, column_major});
}

void multiply_async(Line& in) {
  const bool is_sparse = in.take("sp");
  step::Wgmma step{.shape = take_shape(in)};
  const Type d = element_type(in, in.type()), a = element_type(in, in.type());
  step.types = {a, element_type(in, in.type()), d};
  if (step.shape.m != 64 || step.shape.k * size_of(a) != (is_sparse ? 64 : 32)) in.lack();
  step.summation = summation_for(in, "wgmma", step.types, step.shape, is_sparse);
  step.saturates = !is_float(d) && in.take("satfinite");

  const Shape of_warp{16, step.shape.n, 32 / size_of(a)};
  step.d = fragment(in, 0, fragment_shape(in, Use::accumulator, d, of_warp), true);
  const bool a_is_shared = in.operand(1).kind != syntax::Operand::Kind::vector;
  if (a_is_shared) {
    step.a.descriptor = in.read(1, 64).scalar();
  } else {
    FragmentShape held = fragment_shape(in, Use::a, a, of_warp);
    held.pitch = step::Wgmma::batch;
    step.a_fragment = fragment(in, 1, held, false);
  }
  step.b.descriptor = in.read(2, 64).scalar();
  if (is_sparse) step.metadata = metadata_at(in, 3, a, step.shape.k, false);
  std::size_t next = is_sparse ? 5 : 3;
  step.accumulates = in.read(next++, 1).scalar().first;
  if (is_float(a)) {
    step.a.negated = in.immediate(next++) != 1;
    step.b.negated = in.immediate(next++) != 1;
  }
  if (size_of(a) == 2) {
    step.a.transposed = a_is_shared && in.immediate(next++) != 0;
    step.b.transposed = in.immediate(next) != 0;
  }
  in.b.add(std::move(step));
}

void lower_wgmma(Line& in) {
  in.ignore({"sync", "aligned"});
  if (in.take("fence")) return in.b.add(step::WgmmaFence{});
  if (in.take("commit_group")) return in.b.add(step::WgmmaCommit{});
  if (in.take("wait_group"))
    return in.b.add(step::WgmmaWait{static_cast<std::uint32_t>(in.immediate(0))});
  if (!in.take("mma_async")) in.lack();
  multiply_async(in);
}

}  // namespace

Lowerers matrix_instructions() {
  return {{"ldmatrix", move_matrices},
          {"stmatrix", move_matrices},
          {"mma", lower_mma},
          {"wmma", lower_wmma},
          {"wgmma", lower_wgmma}};
}

}  // namespace coopref::ptx
