// Addressing, strided and through tensors: values worked from the specifications, and laws.
#include <numeric>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "emulator/matrix/tensor_address.h"
#include "tests/matrix/machine.h"

namespace coopref {
namespace {

using Values = std::vector<Bits>;

constexpr Bits kept = 0xAAAA, constant = 0xCCCC;

/// The index that each element of a matrix is loaded from.
Values indices(std::uint32_t rows, std::uint32_t columns, const TensorLayout& layout,
               const TensorView* view = nullptr) {
  static Memory memory("numbered", numbered(Type::u32, 1 << 15).bytes(), Memory::Writable::no);
  Machine machine;
  return bits_of(load_tensor(machine, filled(tile(Type::u32, rows, columns), kept), {memory, 0, 4},
                             layout, view));
}

TEST(WorkedValues, StridesCountEntriesOfTheArray) {
  Machine machine;
  Memory memory = numbered(Type::u16, 512);
  const Pointer second_vector{memory, 2 * 16, 16};
  const auto byte_of = [&](MemoryLayout layout) {
    return 2 * load(machine, tile(Type::f16, 16, 8), second_vector, 3, layout).at(1, 5).bits;
  };
  EXPECT_EQ(byte_of(MemoryLayout::row_major), 90);
  EXPECT_EQ(byte_of(MemoryLayout::column_major), (2 + 5 * 3) * 16 + 1 * 2);
}

TEST(WorkedValues, StrideZeroRepeatsALine) {
  Machine machine;
  Memory memory = numbered(Type::u32, 2);
  const MatrixType type = tile(Type::u32, 2, 2);
  EXPECT_EQ(bits_of(load(machine, type, {memory, 0, 4}, 0, MemoryLayout::row_major)),
            (Values{0, 1, 0, 1}));
  EXPECT_EQ(bits_of(load(machine, type, {memory, 0, 4}, 0, MemoryLayout::column_major)),
            (Values{0, 0, 1, 1}));
}

TEST(WorkedValues, Clamps) {
  const auto from_minus_five = [](ClampMode mode) {
    Machine machine;
    TensorLayout layout = machine.layout({4}, mode);
    layout.slice(machine, Words{-5U, 14});
    return indices(1, 14, layout);
  };
  EXPECT_EQ(from_minus_five(ClampMode::clamp_to_edge),
            (Values{0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3}));
  EXPECT_EQ(from_minus_five(ClampMode::repeat), (Values{3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0}));
  EXPECT_EQ(from_minus_five(ClampMode::repeat_mirrored),
            (Values{1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0, 1, 2}));
}

TEST(WorkedValues, Views) {
  Machine machine;
  TensorLayout sliced = machine.layout({3, 5});
  sliced.slice(machine, Words{1, 2, 2, 3});
  const TensorView transposed{{false, {1, 0}}}, rotated{{false, {1, 2, 0}}};
  const TensorView clipped{.type = {false, {0, 1}}, .clip = {1, 2, 1, 2}};
  EXPECT_EQ(indices(3, 2, sliced, &transposed), (Values{7, 12, 8, 13, 9, 14}));
  EXPECT_EQ(indices(1, 10, machine.layout({2, 3, 4}), &rotated),
            (Values{0, 12, 1, 13, 2, 14, 3, 15, 4, 16}));
  EXPECT_EQ(
      indices(4, 4, machine.layout({2, 2}), &clipped),
      (Values{kept, kept, kept, kept, kept, 0, 1, kept, kept, 2, 3, kept, kept, kept, kept, kept}));
}

TEST(WorkedValues, Blocks) {
  Machine machine;
  TensorLayout layout;
  layout.set_block_size(Words{1, 4});
  layout.set_dimension(machine, Words{4, 10});
  EXPECT_EQ(layout.stride, (Axes{3, 1}));
  EXPECT_EQ(indices(4, 10, layout)[2 * 10 + 9], 8);

  std::vector<DecodeArguments> calls;
  const Decoder decoder{6, [&](const DecodeArguments& at) {
                          calls.push_back(at);
                          return Element{calls.size() - 1};
                        }};
  Memory memory = numbered(Type::u8, 128);
  const Matrix call_numbers = load_tensor(machine, Matrix(tile(Type::u32, 4, 10)), {memory, 16, 1},
                                          layout, nullptr, &decoder);
  const DecodeArguments& call = calls.at(call_numbers.at(2, 9).bits);
  EXPECT_EQ(call.block, (Axes{2, 2}));
  EXPECT_EQ(call.in_block, (Axes{0, 1}));
  EXPECT_EQ(call.record, 16 + 8 * 6);
}

TEST(WorkedValues, TheOrderOfMutatorsMatters) {
  Machine machine;
  TensorLayout layout = machine.layout({4, 10});
  layout.set_block_size(Words{1, 4});
  EXPECT_EQ(layout.stride, (Axes{10, 1}));
  layout.set_stride(machine, Words{7, 2});
  layout.slice(machine, Words{1, 2, 3, 4});
  layout.set_dimension(machine, Words{2, 8});
  EXPECT_EQ(indices(2, 8, layout), (Values{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}));
}

TEST(WorkedValues, ALargerMatrixWrapsInsideTheSlice) {
  EXPECT_EQ(indices(2, 4, Machine().layout({3}, ClampMode::constant)),
            (Values{0, 1, 2, 0, 1, 2, 0, 1}));
}

std::uint32_t between(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

Words words(std::size_t count, int low, int high) {
  Words all(count);
  for (std::uint32_t& word : all) word = between(low, high);
  return all;
}

Words permutation(std::size_t rank) {
  Words axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int i = 1; i < static_cast<int>(rank); ++i) std::swap(axes[i], axes[between(0, i)]);
  return axes;
}

std::uint32_t product(const Words& factors) {
  return std::accumulate(factors.begin(), factors.end(), 1U, std::multiplies());
}

Words interleaved(const Words& offsets, const Words& spans) {
  Words both;
  for (std::size_t i = 0; i < spans.size(); ++i) both.insert(both.end(), {offsets[i], spans[i]});
  return both;
}

/// Its elements are distinct, as far as the type allows, and none is zero.
Matrix distinct(const MatrixType& type) {
  Matrix matrix(type);
  for (std::size_t i = 0; i < type.size(); ++i) {
    matrix.elements.set(i, {1 + (i * 0x9E3779B97F4A7C15) % format_of(type.component).mask()});
  }
  return matrix;
}

std::size_t nonzero_elements(const Memory& memory, std::uint32_t size) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < memory.size(); at += size) {
    count += read_bits(memory.data() + at, size) != 0;
  }
  return count;
}

Type some_type() { return std::array{Type::s8, Type::f16, Type::f32, Type::f64}[between(0, 3)]; }

void law(void (*property)()) { EXPECT_TRUE(rc::check(property)); }

TEST(Laws, ATileIsWhereItsElementsAre) {
  law([] {
    Machine machine;
    // Around the edges of what counts as a tile.
    const std::uint32_t lines = between(1, 4), length = between(1, 4);
    TensorLayout layout = machine.layout(words(2, 4, 8), ClampMode::repeat);
    layout.slice(machine, interleaved(words(2, -1, 3), {lines, length + between(0, 7) / 7}));
    const TensorView view{.type = {false, permutation(2)}, .clip = {0, between(3, 9), 0, 9}};
    const bool flip = view.type.permutation[0] == 1;
    const MatrixType type = tile(Type::u32, flip ? length : lines, flip ? lines : length);
    const TensorAddressing addressing(machine, type, layout, &view, Direction::load);
    Values located;
    for (std::uint32_t i = 0; i < type.size(); ++i) {
      const TensorPlace place = addressing.locate(i / type.columns, i % type.columns);
      located.push_back(place.kind == TensorPlace::Kind::clipped ? kept : place.index);
    }
    RC_TAG(addressing.as_tile().has_value());
    RC_ASSERT(indices(type.rows, type.columns, layout, &view) == located);
  });
}

TEST(Laws, StridedStoreThenLoad) {
  law([] {
    Machine machine;
    const Matrix matrix = distinct(tile(some_type(), 16 * between(1, 2), 16 * between(1, 2)));
    const auto layout = static_cast<MemoryLayout>(between(0, 1));
    const std::uint32_t entry = 1U << between(0, 4), size = size_of(matrix.type.component);
    const std::uint32_t pitch = line_size(matrix.type, layout) + 16 * between(0, 3);
    Memory memory("memory", Bytes(64 + 32 * pitch));
    const Pointer pointer{memory, 16 * between(0, 4), entry};
    store(machine, matrix, pointer, pitch / entry, layout);
    machine.barrier(Scope::subgroup, Storage::buffer);
    RC_ASSERT(bits_of(load(machine, matrix.type, pointer, pitch / entry, layout)) ==
              bits_of(matrix));
    RC_ASSERT(nonzero_elements(memory, size) == std::size_t{matrix.type.size()});
  });
}

TEST(Laws, TensorStoreThenLoad) {
  law([] {
    Machine machine;
    const Words spans = words(between(1, 5), 1, 3), offsets = words(spans.size(), 0, 2);
    Words dimensions = spans;
    for (std::size_t i = 0; i < spans.size(); ++i) dimensions[i] += offsets[i] + between(0, 1);
    TensorLayout layout = machine.layout(dimensions, static_cast<ClampMode>(between(0, 4)));
    layout.slice(machine, interleaved(offsets, spans));
    const TensorView view{{false, permutation(spans.size())}};
    const Matrix matrix = distinct(tile(some_type(), spans[0], product(spans) / spans[0]));
    const std::uint32_t size = size_of(matrix.type.component);
    Memory memory("memory", Bytes(16 + product(dimensions) * size));
    store_tensor(machine, matrix, {memory, 16, 4}, layout, &view);
    machine.barrier(Scope::subgroup, Storage::buffer);
    RC_ASSERT(bits_of(load_tensor(machine, Matrix(matrix.type), {memory, 16, 4}, layout, &view)) ==
              bits_of(matrix));
    RC_ASSERT(nonzero_elements(memory, size) == std::size_t{matrix.type.size()});
  });
}

TEST(Laws, SlicesCompose) {
  law([] {
    Machine machine;
    const std::size_t rank = between(1, 5);
    TensorLayout twice = machine.layout(words(rank, 2, 6), static_cast<ClampMode>(between(1, 4)));
    TensorLayout once = twice;
    const Words first = words(rank, -6, 6), second = words(rank, -6, 6), spans = words(rank, 1, 4);
    Words sums(rank);
    std::ranges::transform(first, second, sums.begin(), std::plus());
    twice.slice(machine, interleaved(first, words(rank, 0, 9)));
    twice.slice(machine, interleaved(second, spans));
    once.slice(machine, interleaved(sums, spans));
    RC_ASSERT(indices(1, product(spans), twice) == indices(1, product(spans), once));
  });
}

TEST(Laws, AViewAndItsInverseCancel) {
  law([] {
    Machine machine;
    const Words extents = words(between(1, 5), 1, 4), axes = permutation(extents.size());
    Words permuted(axes.size()), inverse(axes.size());
    for (std::uint32_t i = 0; i < axes.size(); ++i) {
      permuted[i] = extents[axes[i]];
      inverse[axes[i]] = i;
    }
    // One view takes its dimensions from the layout, and the other has its own.
    const std::uint32_t size = product(extents);
    const TensorView view{{false, axes}};
    TensorView back{{true, inverse}};
    back.set_dimension(machine, permuted);
    const Values there = indices(1, size, machine.layout(extents), &view);
    const Values and_back = indices(1, size, machine.layout({size}), &back);
    for (Bits i = 0; i < size; ++i) RC_ASSERT(there.at(and_back[i]) == i);
  });
}

/// The coordinates of an axis from `first` on, found by walking out of it step by step. Where
/// there is none, -1.
std::vector<int> padded_axis(ClampMode mode, int extent, int first, int count) {
  const auto walk = [&](int target) {
    int at = 0, direction = target < 0 ? -1 : 1;
    for (int steps = std::abs(target); steps > 0; --steps) {
      if (at + direction >= 0 && at + direction < extent) {
        at += direction;
      } else if (mode == ClampMode::repeat) {
        at = extent - 1 - at;
      } else if (mode == ClampMode::repeat_mirrored) {
        at += direction = -direction;
      } else if (mode != ClampMode::clamp_to_edge) {
        return -1;
      }
    }
    return at;
  };
  std::vector<int> coordinates(count);
  for (int& coordinate : coordinates) coordinate = walk(first++);
  return coordinates;
}

/// A slice that may hang out of its tensor, and the index of each element in the padded tensor.
std::pair<TensorLayout, Values> padded_slice(ClampMode mode, ClampMode padding) {
  Machine machine;
  const Words dimensions = words(between(1, 5), mode == ClampMode::repeat_mirrored ? 2 : 1, 5);
  Words slice;
  Values expected{0};
  for (const std::uint32_t dimension : dimensions) {
    const int extent = static_cast<int>(dimension), reach = between(0, 2) == 0 ? 12 : 1;
    const bool inside = mode == ClampMode::undefined;
    const int first = static_cast<int>(inside ? between(0, extent - 1) : between(-reach, reach));
    const int span = static_cast<int>(between(1, inside ? extent - first : 4));
    slice.insert(slice.end(),
                 {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(span)});
    Values inner;
    for (const Bits outer : expected) {
      for (const int x : padded_axis(padding, extent, first, span)) {
        inner.push_back(outer == constant || x < 0 ? constant : outer * extent + x);
      }
    }
    expected = inner;
  }
  TensorLayout layout = machine.layout(dimensions, mode);
  layout.slice(machine, slice);
  layout.clamp_value = constant;
  return {layout, expected};
}

class Clamp : public testing::TestWithParam<ClampMode> {};

TEST_P(Clamp, ALoadReadsThePaddedTensor) {
  law([] {
    const auto [layout, expected] = padded_slice(GetParam(), GetParam());
    RC_ASSERT(indices(1, expected.size(), layout) == expected);
  });
}

TEST_P(Clamp, AStoreDropsThePadding) {
  law([] {
    const auto [layout, places] = padded_slice(GetParam(), ClampMode::constant);
    const Matrix matrix = distinct(tile(Type::u16, 1, places.size()));
    Elements expected(Type::u16, 3125);
    Memory memory("memory", expected.bytes());
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] != constant) expected.set(places[i], matrix.elements[i]);
    }
    Machine machine;
    store_tensor(machine, matrix, {memory, 0, 2}, layout);
    RC_ASSERT(std::ranges::equal(memory.bytes(), expected.bytes()));
  });
}

INSTANTIATE_TEST_SUITE_P(Laws, Clamp, testing::ValuesIn(all_of<ClampMode>()));

}  // namespace
}  // namespace coopref
