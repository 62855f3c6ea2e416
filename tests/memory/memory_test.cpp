#include "emulator/memory/memory.h"

#include <random>

#include <gtest/gtest.h>

namespace coopref {
namespace {

/// What a Memory must know of each byte.
struct ExpectedByte {
  std::uint8_t value = 0, undefined = 0;
  std::optional<std::uint32_t> origin;
};

void expect_bytes(const Memory& memory, const std::vector<ExpectedByte>& expected) {
  bool all_defined = true;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(memory.data()[i], expected[i].value) << i;
    ASSERT_EQ(memory.undefined_bits(i, 1), expected[i].undefined) << i;
    ASSERT_EQ(memory.origin(i, 1), expected[i].undefined ? expected[i].origin : std::nullopt) << i;
    all_defined &= expected[i].undefined == 0;
  }
  EXPECT_EQ(memory.all_defined(), all_defined);
}

void write_at_random(Memory& memory, std::vector<ExpectedByte>& expected, std::mt19937_64& random) {
  for (std::uint32_t site = 0; site < 300; ++site) {
    const std::uint32_t size = 1 + random() % 8;
    const std::uint64_t offset = random() % (expected.size() - size + 1);
    const Bits undefined = random() % 2 == 0 ? 0 : random() & 0x00FF'0F00'8000'01FF;
    memory.will_write(offset, size);
    memory.set_undefined(offset, size, undefined, site);
    for (std::uint32_t i = 0; i < size; ++i) {
      memory.data()[offset + i] = random();
      expected[offset + i] = {memory.data()[offset + i], std::uint8_t(undefined >> 8 * i), site};
    }
  }
}

TEST(Memory, KeepsEachBitsDefinednessThroughRollBackAndReset) {
  for (const bool zeroed : {false, true}) {
    std::mt19937_64 random(zeroed ? 1 : 2);
    Memory memory("m", Storage::buffer, 9000, zeroed);
    const std::vector<ExpectedByte> initial(9000, {0, std::uint8_t(zeroed ? 0 : 0xFF)});
    std::vector<ExpectedByte> expected = initial;
    for (int round = 0; round < 2; ++round) {
      memory.checkpoint();
      std::vector<ExpectedByte> undone = expected;
      write_at_random(memory, undone, random);
      expect_bytes(memory, undone);
      memory.roll_back();
      expect_bytes(memory, expected);

      memory.checkpoint();
      write_at_random(memory, expected, random);
      memory.commit();
      memory.roll_back();
      expect_bytes(memory, expected);
    }
    memory.define(0, 9000);
    EXPECT_TRUE(memory.all_defined());
    memory.reset();
    expect_bytes(memory, initial);
  }
}

TEST(Memory, ARowDefinesTheBytesOfItsLanesOnly) {
  Memory memory("m", Storage::shared, 64);
  const std::uint32_t offsets[] = {0, 12, 24, 36}, across[] = {0, 8, 24, 28};
  memory.define(LaneRow<std::uint32_t>{0b0101, offsets, 12});
  EXPECT_TRUE(memory.undefined_lanes(LaneRow<std::uint32_t>{0b1111, offsets, 12}) == 0b1010);
  EXPECT_TRUE(memory.undefined_lanes(LaneRow<std::uint32_t>{0b1111, across, 8}) == 0b0010);
  EXPECT_EQ(memory.undefined_bits(10, 4), 0xFFFF0000);
}

TEST(Memory, PartsShareTheCallersBytes) {
  Bytes bytes(32);
  const Memory whole = Memory::in_place("whole", bytes, Memory::Writable::yes, Memory::Defined::no);
  Memory first = whole.part("first", 4, 16, Memory::Writable::yes);
  const Memory second = whole.part("second", 12, 16, Memory::Writable::yes);
  first.define(8, 4);
  EXPECT_EQ(second.data(), &bytes[12]);
  EXPECT_EQ(second.undefined_bits(0, 8), 0xFFFFFFFF00000000);
  EXPECT_EQ(first.location(8), second.location(0));
  EXPECT_TRUE(second.contains(12, 4));
  EXPECT_FALSE(second.contains(13, 4));
  EXPECT_FALSE(second.contains(4, ~std::uint64_t{0}));
}

TEST(AddressSpace, NamesTheBufferThatStartsNearestBelow) {
  Memory low("low", Bytes(16)), high("high", Bytes(16));
  AddressSpace space;
  space.add(0x1000, low);
  space.add(0x2000, high);
  EXPECT_EQ(space.find(0xFFF).memory, nullptr);
  EXPECT_EQ(space.find(0x2000).memory, &high);
  space.remove(0x2000);
  EXPECT_EQ(space.find(0x2000).memory, &low);
  EXPECT_EQ(space.find(0x2000).offset, 0x1000);
}

}  // namespace
}  // namespace coopref
