// For each rule, programs that break it when `faulty`, and are otherwise their own mended twins.
#include "emulator/matrix/elementwise.h"
#include "emulator/matrix/fragment.h"
#include "emulator/matrix/multiply.h"
#include "emulator/matrix/reduce.h"
#include "emulator/program/interpreter.h"
#include "tests/matrix/machine.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"

namespace coopref {
namespace {

using enum Type;

constexpr auto by_rows = MemoryLayout::row_major;
const MatrixType square = tile(u32, 4, 4);
const Expr subgroup_id = expr::leaf(Expr::Kind::subgroup_id);

struct Bench : Machine {
  explicit Bench(const Options& with) : Machine("exact", with) {}

  Memory buffer{"buffer", Bytes(256)}, shared{"shared", Storage::shared, 256};

  Pointer at(std::uint64_t byte = 0) { return {buffer, byte, 4}; }
  void read(const TensorLayout& from, const TensorView* view = nullptr) {
    load_tensor(*this, Matrix(square), at(), from, view);
  }
  void view(const TensorView& through) { read(layout({4, 4}), &through); }
  void write(const TensorLayout& to, const TensorView* view = nullptr) {
    store_tensor(*this, Matrix(square), at(), to, view);
  }
  TensorLayout slice(std::uint32_t dimension, ClampMode mode, std::uint32_t offset) {
    TensorLayout sliced = layout({dimension}, mode);
    sliced.slice(*this, Words{offset, 16});
    return sliced;
  }
  /// With a scalar decoder that gives 0, and a vector decoder that gives `bits`.
  void decode(Memory& from, std::uint32_t block_size, Bits bits) {
    TensorLayout blocks = layout({16});
    blocks.set_block_size(Words{block_size});
    Decoder decoder{4, [](const DecodeArguments&) { return Element{}; }};
    decoder.vector = {4, 4, [=](const DecodeArguments&, std::span<Element> group) {
                        std::ranges::fill(group, Element{bits});
                      }};
    load_tensor(*this, Matrix(square), {from, 0, 4}, blocks, nullptr, &decoder);
  }
  void multiply(Type in, Bits factors, Type out, bool saturating) {
    mul_add(*this, filled(coopref::tile(in, 8, 8, Use::a), factors),
            filled(coopref::tile(in, 8, 8, Use::b), factors), Matrix(coopref::tile(out, 8, 8)),
            saturating);
  }
  void run(const std::string& on, const Launch& shape, const MatrixType& type, Block body,
           std::uint32_t shared_length = 1) {
    interpret(make_case(shape, {{Storage::shared, u32, 1, shared_length}}, {type}, std::move(body)),
              cached_profile(on), options());
  }
};

struct Row {
  Rule rule;
  int entry;  // in the list of what the specifications leave open; 0 for none
  void (*program)(Bench& b, bool faulty);
};

const MatrixType wide{u32, Scope::workgroup, 16, 16, Use::accumulator};

// clang-format off
const Row table[] = {
  {Rule::unlisted_type, 1, [](Bench& b, bool faulty) {
    b.run("sm90-vulkan", {}, tile(f16, 16, faulty ? 24 : 32), {}); }},
  {Rule::unlisted_type, 1, [](Bench& b, bool faulty) {
    Machine machine("sm90-vulkan", b.options());
    mul_add(machine, Matrix(tile(s8, 16, 32, Use::a)), Matrix(tile(s8, 32, 16, Use::b)),
            Matrix(tile(s32, 16, 16)), faulty); }},
  {Rule::unlisted_feature, 1, [](Bench& b, bool faulty) {
    Case test = make_case({.subgroup_size = faulty ? 8U : 32U}, {}, {}, {});
    test.program.layouts.emplace_back();
    interpret(test, cached_profile(faulty ? "lavapipe" : "sm90-vulkan"), b.options()); }},
  {Rule::invalid_launch, 2, [](Bench& b, bool faulty) {
    b.run("exact", {.subgroups = faulty ? 3U : 4U}, wide, {}); }},
  {Rule::invalid_launch, 2, [](Bench& b, bool faulty) {
    b.run("sm90-vulkan", {.subgroup_size = faulty ? 16U : 32U}, tile(f16, 16, 16), {}); }},
  {Rule::invalid_launch, 2, [](Bench& b, bool faulty) {
    b.run("sm90-vulkan", {}, wide, {}, (49152 - 8192) / 4 + faulty); }},
  {Rule::divergent, 3, [](Bench& b, bool faulty) {
    b.run("exact", {.subgroups = 2}, wide, {op::Branch{faulty ? subgroup_id : expr::u32(1),
                                                       {op::Fill{m0, expr::u32(0)}}}}); }},
  {Rule::divergent, 3, [](Bench& b, bool faulty) {
    const op::Barrier barrier{faulty ? Scope::workgroup : Scope::subgroup};
    b.run("exact", {.subgroups = 2}, square, {op::Loop{{}, subgroup_id, {barrier}}}); }},
  {Rule::non_uniform, 3, [](Bench& b, bool faulty) {
    b.run("exact", {.subgroups = 2}, faulty ? wide : square, {op::Fill{m0, subgroup_id}}); }},
  {Rule::misaligned, 4, [](Bench& b, bool faulty) {
    load(b, square, b.at(faulty ? 8 : 16), 4, by_rows); }},
  {Rule::misaligned, 4, [](Bench& b, bool faulty) {
    load(b, tile(s8, 8, 8), b.at(8), faulty ? 3 : 2, by_rows); }},
  {Rule::misaligned, 4, [](Bench& b, bool faulty) {
    load_tensor(b, Matrix(square), b.at(faulty ? 8 : 16), b.layout({16})); }},
  {Rule::storage_class, 5, [](Bench& b, bool faulty) {
    b.decode(faulty ? b.shared : b.buffer, 4, 0); }},
  {Rule::negative_stride, 6, [](Bench& b, bool faulty) {
    load(b, square, b.at(128), faulty ? -4 : 0, by_rows); }},
  {Rule::store_stride, 6, [](Bench& b, bool faulty) {
    store(b, Matrix(tile(u32, 1, 4)), b.at(), faulty ? 0 : 4, by_rows); }},
  {Rule::out_of_bounds, 7, [](Bench& b, bool faulty) {
    load(b, square, b.at(faulty ? 208 : 192), 4, by_rows); }},
  {Rule::out_of_bounds, 7, [](Bench& b, bool faulty) {
    store(b, Matrix(square), b.at(), faulty ? 1 << 30 : 20, by_rows); }},
  {Rule::data_race, 8, [](Bench& b, bool faulty) {
    store(b, Matrix(square), b.at(), 4, by_rows);
    b.barrier(faulty ? Scope::subgroup : Scope::workgroup, Storage::buffer);
    b.agent.subgroup = 1;
    load(b, square, b.at(48), 4, by_rows); }},
  {Rule::data_race, 8, [](Bench& b, bool faulty) {
    load(b, square, b.at(), 4, by_rows);
    b.barrier(Scope::workgroup, Storage::buffer);
    b.agent.workgroup = faulty;
    if (faulty) b.detector.begin_workgroup(1);
    store(b, Matrix(square), b.at(), 4, by_rows); }},
  {Rule::data_race_in_subgroup, 8, [](Bench& b, bool faulty) {
    store(b, Matrix(square), b.at(), 4, by_rows);
    b.barrier(Scope::subgroup, faulty ? Storage::shared : Storage::buffer);
    load(b, square, b.at(), 4, by_rows); }},
  {Rule::same_value_race, 8, [](Bench& b, bool faulty) {
    store(b, filled(square, 7), b.at(), 4, by_rows);
    if (!faulty) b.barrier(Scope::workgroup, Storage::buffer);
    b.agent.subgroup = 1;
    store(b, filled(square, 7), b.at(), 4, by_rows); }},
  {Rule::private_access, 8, [](Bench& b, bool faulty) {
    MemoryUsage usage;
    usage.note_store(Storage::buffer, b.coherence = {.is_private = faulty});
    b.detector = RaceDetector({64, 32}, usage, 1);
    store(b, Matrix(square), b.at(), 4, by_rows);
    b.barrier(Scope::workgroup, Storage::buffer);
    load(b, square, b.at(), 4, by_rows); }},
  {Rule::saturating_overflow, 9, [](Bench& b, bool faulty) {
    b.multiply(s8, faulty ? 64 : 63, s16, true); }},
  {Rule::integer_division, 10, [](Bench& b, bool faulty) {
    apply(b, Operator::divide, filled(square, 1), filled(square, !faulty)); }},
  {Rule::integer_division, 10, [](Bench& b, bool faulty) {
    apply(b, Operator::divide, faulty ? s8 : u8, {0x80}, {0xFF}); }},
  {Rule::float_to_integer, 10, [](Bench& b, bool faulty) {
    convert(b, f16, s8, {faulty ? 0x5800U : 0x57FFU}); }},  // 128, and just below
  {Rule::float_to_integer, 10, [](Bench& b, bool faulty) {
    convert(b, f16, s32, {faulty ? 0x7E00U : 0x7BFFU}); }},
  {Rule::uninitialized, 10, [](Bench& b, bool faulty) {
    store(b, Matrix::undefined(square), {faulty ? b.buffer : b.shared, 0, 4}, 4, by_rows); }},
  {Rule::uninitialized, 10, [](Bench& b, bool faulty) {
    const Expr unwritten = expr::unary(Expr::Kind::component, u32, expr::u32(0));
    const op::SetComponent set{m0, faulty ? unwritten : expr::u32(0), unwritten};
    b.run("exact", {}, wide, {op::Invocations{{set}}}); }},
  {Rule::component_index, 11, [](Bench& b, bool faulty) {
    Fragments(b, Matrix(tile(u32, 8, 8))).get(0, faulty ? 2 : 1); }},
  {Rule::no_arithmetic, 12, [](Bench& b, bool faulty) {
    negate(b, Matrix(tile(faulty ? bf16 : f16, 4, 4))); }},
  {Rule::no_arithmetic, 12, [](Bench& b, bool faulty) {
    scale(b, Matrix(tile(faulty ? e4m3 : s8, 4, 4)), {}); }},
  {Rule::type_mismatch, 12, [](Bench& b, bool faulty) {
    bitcast(b, Matrix(square), faulty ? f32 : s32); }},
  {Rule::type_mismatch, 0, [](Bench& b, bool faulty) {
    mul_add(b, Matrix(tile(s8, 8, 16, Use::a)), Matrix(tile(s8, faulty ? 8 : 16, 8, Use::b)),
            Matrix(tile(s32, 8, 8))); }},
  {Rule::type_mismatch, 0, [](Bench& b, bool faulty) {
    convert(b, Matrix(tile(u8, 4, 4, faulty ? Use::a : Use::accumulator)), tile(u8, 4, 4, Use::b)); }},
  {Rule::tensor_coordinate, 13, [](Bench& b, bool faulty) {
    b.read(b.slice(17, ClampMode::undefined, faulty ? 2 : 1)); }},
  {Rule::tensor_coordinate, 13, [](Bench& b, bool faulty) {
    b.write(b.slice(16, faulty ? ClampMode::undefined : ClampMode::repeat, -1U)); }},
  {Rule::layout_stride, 14, [](Bench& b, bool faulty) {
    b.layout({4, 4}).set_stride(b, Words{faulty ? 7U : 8U, 2}); }},
  {Rule::tensor_rank, 14, [](Bench& b, bool faulty) {
    TensorLayout layout = b.layout({1, 1, 1, 4, 4});
    layout.type.rank += faulty;
    b.read(layout); }},
  {Rule::view_permutation, 14, [](Bench& b, bool faulty) { b.view({{false, {1, faulty}}}); }},
  {Rule::store_block, 15, [](Bench& b, bool faulty) {
    TensorLayout layout = b.layout({1, 16});
    layout.set_block_size(Words{faulty ? 2U : 1U, 1});
    b.write(layout); }},
  {Rule::tangled_callback, 16, [](Bench& b, bool faulty) {
    per_element(b, square, [&](std::uint32_t, std::uint32_t) {
      return faulty ? negate(b, Matrix(square)).at(0, 0) : negate(b, u32, {}); }); }},
  {Rule::decode_vector_width, 16, [](Bench& b, bool faulty) {
    b.decode(b.buffer, faulty ? 6 : 8, 0); }},
  {Rule::reduce_shape, 17, [](Bench& b, bool faulty) {
    reduce(b, Matrix(square), tile(u32, 2, faulty ? 4 : 2), ReduceMask::two_by_two,
           {[](const Element& x, const Element&) { return x; }}); }},
  {Rule::decoder_mismatch, 21, [](Bench& b, bool faulty) { b.decode(b.buffer, 4, faulty); }},
  {Rule::zero_extent, 23, [](Bench& b, bool faulty) {
    b.read(faulty ? TensorLayout{} : b.layout({4, 4})); }},
  {Rule::zero_extent, 23, [](Bench& b, bool faulty) { b.view({{faulty, {0, 1}}}); }},
  {Rule::clamp_extent, 24, [](Bench& b, bool faulty) {
    b.read(b.slice(faulty ? 1 : 2, ClampMode::repeat_mirrored, 0)); }},
  {Rule::clamp_extent, 24, [](Bench& b, bool faulty) {
    b.read(b.slice(0, faulty ? ClampMode::clamp_to_edge : ClampMode::constant, 0)); }},
  {Rule::overlapping_store, 25, [](Bench& b, bool faulty) {
    store(b, Matrix(tile(u32, 4, 8)), b.at(), faulty ? 4 : 8, by_rows); }},
  {Rule::overlapping_store, 25, [](Bench& b, bool faulty) {
    b.write(b.layout({faulty ? 15U : 16U})); }},
  {Rule::overlapping_store, 25, [](Bench& b, bool faulty) {
    const TensorView view{{true, {0, 1}}, {4, 4}, {faulty ? 0U : 4U, 1}};
    b.write(b.layout({16}), &view); }},
  {Rule::view_rank, 26, [](Bench& b, bool faulty) { b.view({{!faulty, {0}}, {16}, {1}}); }},
  {Rule::tensor_wrap, 27, [](Bench& b, bool faulty) {
    b.view({.type = {false, {0, 1}}, .clip = {faulty}}); }},
  {Rule::tensor_wrap, 27, [](Bench& b, bool faulty) {
    b.read(b.slice(4, ClampMode::repeat, INT32_MAX - 15 + faulty)); }},
  {Rule::tensor_wrap, 27, [](Bench& b, bool faulty) {
    b.layout({1, 65536, faulty ? 65536U : 65535U}); }},
  {Rule::tensor_wrap, 27, [](Bench& b, bool faulty) { b.read(b.layout({0x7FFFFFFFU + faulty})); }},
  {Rule::wide_clamp_value, 28, [](Bench& b, bool faulty) {
    load_tensor(b, Matrix(tile(f64, 4, 4)), b.at(), b.slice(16, ClampMode::constant, faulty)); }},
  {Rule::out_of_bounds, 29, [](Bench& b, bool faulty) {
    Machine robust("exact", {.allowed = b.options().allowed, .robust = true});
    faulty ? load_tensor(robust, Matrix(square), b.at(208), b.layout({16}))
           : load(robust, square, b.at(208), 4, by_rows); }},
  {Rule::ambiguous_alignment, 30, [](Bench& b, bool faulty) {
    load(b, tile(u32, 4, faulty ? 3 : 2), b.at(), 4, by_rows); }},
  {Rule::ambiguous_alignment, 30, [](Bench& b, bool faulty) {
    load(b, square, {b.buffer, 0, faulty ? 12U : 16U}, 4, by_rows); }},
  {Rule::ambiguous_mul_add, 31, [](Bench& b, bool faulty) { b.multiply(f16, 0, f32, faulty); }},
  {Rule::ambiguous_mul_add, 31, [](Bench& b, bool faulty) {
    b.multiply(s32, 0, faulty ? s16 : s32, false); }},
  {Rule::conflicting_copies, 34, [](Bench& b, bool faulty) {
    Fragments twice_over(b, Matrix(square));  // 16 elements in 32 lanes
    for (std::uint32_t lane = 0; lane < 32; ++lane) twice_over.set(lane, 0, {faulty ? lane : 7});
    twice_over.joined(); }},
};
// clang-format on

/// Only shaders can break these: spirv/checks_test.cpp, spirv/vectors_test.cpp and cli/commands.sh
/// have them, and ptx/rules_test.cpp those of PTX.
constexpr Rule of_shaders[] = {
    Rule::integer_overflow,  Rule::unreachable,     Rule::step_limit,       Rule::deadlock,
    Rule::async_race,        Rule::proxy_fence,     Rule::tensor_map_fence, Rule::mbarrier_phase,
    Rule::absent_block,      Rule::wgmma_registers, Rule::cp_async_proxy,   Rule::read_proxy,
    Rule::early_accumulator, Rule::wgmma_fence,     Rule::narrow_scope,     Rule::invalid_operand,
    Rule::mbarrier_state,    Rule::vector_layout,   Rule::modified_matrix,  Rule::sparse_metadata};

/// These entries are the device's choice, and Choices in operations_test.cpp has them.
constexpr int choices[] = {18, 19, 20, 21, 22, 32, 33};

/// What a device does not list is unsupported there rather than undefined, so either error counts.
std::string outcome(const Row& row, bool faulty, const Options& options = {}) {
  Bench bench(options);
  try {
    return message_of<UndefinedBehavior>([&] { row.program(bench, faulty); });
  } catch (const Unsupported& error) {
    const std::string message = error.what();
    return message.substr(message.find(": ") + 2);  // after the profile's name
  }
}

class Breaking : public testing::TestWithParam<Rule> {};

TEST_P(Breaking, IsReportedUnlessMendedOrAllowed) {
  const Rule rule = GetParam();
  const std::string start = fmt::format("{}: ", rule);
  Options others;
  for (const Rule other : all_of<Rule>()) {
    if (other != rule) others.allowed.insert(other);
  }
  if (rule == Rule::same_value_race) others.allowed.erase(Rule::data_race);  // which covers it
  bool covered = false;
  for (const Row& row : table) {
    if (row.rule != rule) continue;
    covered = true;
    SCOPED_TRACE(&row - table);
    EXPECT_EQ(outcome(row, false), "no error");
    EXPECT_EQ(outcome(row, true).substr(0, start.size()), start);
    EXPECT_EQ(outcome(row, true, others).substr(0, start.size()), start);
    EXPECT_EQ(outcome(row, true, {.allowed = {parse_name<Rule>(name_of(rule))}}),
              can_be_allowed(rule) ? "no error" : outcome(row, true));
  }
  EXPECT_NE(covered, std::ranges::count(of_shaders, rule) > 0);
}

INSTANTIATE_TEST_SUITE_P(Rules, Breaking, testing::ValuesIn(all_of<Rule>()), [](const auto& test) {
  std::string name(name_of(test.param));
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Rules, EachHasAName) { EXPECT_EQ(all_of<Rule>().back(), Rule::deadlock); }

TEST(Rules, AllThatIsLeftOpenIsARuleOrAChoice) {
  for (int entry = 1; entry <= 34; ++entry) {
    EXPECT_GT(std::ranges::count(table, entry, &Row::entry) + std::ranges::count(choices, entry), 0)
        << "entry " << entry;
  }
}

TEST(Rules, AnAllowedLayoutStrideOfZeroRepeatsARow) {
  Machine machine("exact", {.allowed = {Rule::layout_stride}});
  TensorLayout layout = machine.layout({2, 3});
  layout.set_stride(machine, Words{0, 1});
  Memory memory = numbered(u32, 3);
  EXPECT_EQ(bits_of(load_tensor(machine, Matrix(tile(u32, 2, 3)), {memory, 0, 4}, layout)),
            (std::vector<Bits>{0, 1, 2, 0, 1, 2}));
}

}  // namespace
}  // namespace coopref
