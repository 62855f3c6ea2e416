// The vector kernels against the scalar functions that they hasten, on every instruction set.
#include "emulator/simt/row_kernels.h"

#include <cstring>
#include <random>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace coopref::simt {
namespace {

constexpr std::uint32_t length = 32;

std::vector<ScalarFunction> all_functions() {
  using enum ScalarOp;
  const auto integer = [](std::uint32_t width) { return ScalarType{.width = width}; };
  std::array floats = {ScalarType::of(Type::f16), ScalarType::of(Type::f32),
                       ScalarType::of(Type::f32)};
  floats[2].flush = true;
  std::vector<ScalarFunction> all;
  for (auto op = bit_not; op <= smooth_step; op = static_cast<ScalarOp>(static_cast<int>(op) + 1)) {
    const bool compares = (op >= iequal && op <= sless_equal) || (op >= is_nan && op < round_even);
    for (const std::uint32_t width : {8, 16, 32, 64}) {
      const ScalarType type = integer(width);
      if (op < float_to_unsigned) all.push_back({op, type, compares ? integer(1) : type});
      if (op == zero_extend || op == sign_extend) {
        for (const std::uint32_t to : {8, 16, 32, 64}) all.push_back({op, type, integer(to)});
      }
      if (op == iadd || op == imultiply) all.push_back({op, type, type, nullptr, true, true});
      if (op == smodulo || op == sremainder)
        all.push_back({op, type, type, nullptr, false, false, true});
      for (const ScalarType& real : floats) {
        if (op == float_to_unsigned || op == float_to_signed) all.push_back({op, real, type});
        if (op == unsigned_to_float || op == signed_to_float) all.push_back({op, type, real});
      }
    }
    for (const ScalarType& real : floats) {
      if (op >= fnegate) all.push_back({op, real, compares ? integer(1) : real});
      if (op != float_to_float) continue;
      for (const ScalarType& to : floats) all.push_back({op, real, to});
    }
  }
  return all;
}

/// Small numbers, runs of ones, both signs, and floats near zero, one, halves and the infinities.
Bits hard_value(std::mt19937_64& random, const ScalarType& type) {
  const Bits noise = random(), sign = (random() & 1) << (type.width - 1);
  switch (random() % 6) {
    case 0:
      return noise & type.mask();
    case 1:
      return (noise % 34 - 1) & type.mask();
    case 2:
      return (noise & type.mask()) >> random() % type.width;
    case 3:
      return ((first_lanes(random() % 65) << random() % type.width) + noise % 2) & type.mask();
    case 4:
      return sign | noise % 2;
    default:
      return is_float(type.format)
                 ? sign | from_double(type.format, static_cast<double>(noise % 1200) / 4)
                 : noise % 9;
  }
}

/// Whether the kernel has taken one random row.
bool try_row(const RowKernels& kernels, RowKernel kernel, const ScalarFunction& function,
             std::mt19937_64& random, Mask lanes) {
  std::vector<Word> rows(8 * length, 0x55555555), active(length);
  std::vector<ScalarOperands> operands(length);
  for (std::uint32_t lane = 0; lane < length; ++lane) {
    for (std::size_t k = 0; k < 3; ++k) {
      const Bits value = operands[lane][k] = hard_value(random, function.from);
      rows[2 * k * length + lane] = static_cast<Word>(value);
      rows[(2 * k + 1) * length + lane] = static_cast<Word>(value >> 32);
    }
  }
  const bool wide = function.to.width == 64;
  const std::uint32_t apart = wide ? length : 2 * length;
  const RowOperation operation{6 * length,
                               {0, apart, 2 * apart, 3 * length},
                               static_cast<Word>(function.to.mask()),
                               function.from.width};
  kernels.expand(lanes, active.data(), length);
  const bool taken = kernel(operation, rows.data(),
                            lanes == first_lanes(usual_lanes) ? nullptr : active.data(), length);
  for (std::uint32_t lane = 0; lane < length; ++lane) {
    const Bits got = rows[6 * length + lane] | (wide ? Bits{rows[7 * length + lane]} << 32 : 0);
    const Bits untouched = wide ? 0x5555555555555555 : 0x55555555;
    const auto expected =
        taken && has_lane(lanes, lane) ? function.value(operands[lane]) : untouched;
    if (expected == got) continue;
    ADD_FAILURE() << fmt::format("operation {} from {} to {} bits gives {:#x} for {:#x}",
                                 static_cast<int>(function.op), function.from.width,
                                 function.to.width, got, fmt::join(operands[lane], ", "));
    break;
  }
  return taken;
}

void on_each_target(auto test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(~(target - 1));  // or the best weaker one that is compiled
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test is seeded
    test(row_kernels(), random);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(RowKernels, GiveTheBitsOfTheScalarFunctions) {
  on_each_target([](const RowKernels& kernels, std::mt19937_64& random) {
    int tested = 0;
    for (const ScalarFunction& function : all_functions()) {
      const RowKernel kernel = kernels.for_function(function);
      if (!kernel) continue;
      ++tested;
      // One unusual lane makes a kernel decline, so that some take only rows with few lanes.
      int taken = 0;
      for (int round = 0; round < 30 && !HasFailure(); ++round) {
        if (try_row(kernels, kernel, function, random,
                    round % 3 == 0 ? first_lanes(length) : random() | 1)) {
          ++taken;
          continue;
        }
        for (std::uint32_t lane = 0; lane < length; lane += 5) {
          taken += try_row(kernels, kernel, function, random, lane_bit(lane));
        }
      }
      ASSERT_GT(taken, 0) << "operation " << static_cast<int>(function.op);
    }
    EXPECT_GT(tested, 100);
  });
}

/// Loads at random addresses, of which one may stray. Returns whether the kernel has taken them.
bool try_load(const RowKernels& kernels, Word size, Word count, std::uint32_t row, Mask lanes,
              std::mt19937_64& random) {
  constexpr Word high = 7, untouched = 0x55555555;
  std::vector<std::uint8_t> bytes(size * (random() % 200));
  std::ranges::generate(bytes, std::ref(random));
  const Window window{bytes.data(), static_cast<Word>(bytes.size()), high};
  std::vector<Word> rows((3 + count) * row, untouched), active(row);
  std::memcpy(&rows[2 * row], &window, sizeof window);
  // The lanes read one address, consecutive ones, or any.
  const std::uint64_t pattern = random() % 3, last = bytes.size() / size - count;
  const std::uint32_t stray = random() % (2 * row);
  bool sound = true;
  for (std::uint32_t lane = 0; lane < row; ++lane) {
    Word &low = rows[lane], &top = rows[row + lane] = high;
    low = size * (pattern == 2 ? random() % std::max<std::uint64_t>(last + 1, 1) : pattern * lane);
    if (lane == stray) {
      const std::array<Word, 5> lows = {Word(size * last), Word(size * (last + 1)), low + 1, -size,
                                        low};
      const std::size_t way = random() % lows.size();
      low = lows[way];
      top += way == 4;
    }
    if (!has_lane(lanes, lane)) continue;
    sound = sound && top == high && low % size == 0 && Bits{low} + size * count <= bytes.size();
  }
  kernels.expand(lanes, active.data(), row);
  const bool is_usual = row == usual_lanes && lanes == first_lanes(row);
  const RowOperation operation{
      .result = 3 * row, .operands = {0, row, 2 * row}, .alignment = size, .count = count};
  const bool taken = kernels.load(8 * size, count)(operation, rows.data(),
                                                   is_usual ? nullptr : active.data(), row);
  EXPECT_EQ(taken, sound);
  for (std::uint32_t at = 0; at < count * row; ++at) {
    const std::uint32_t lane = at % row;
    const bool reads = sound && has_lane(lanes, lane);
    EXPECT_EQ(rows[3 * row + at],
              reads ? read_bits(&bytes[rows[lane] + at / row * size], size) : untouched);
  }
  return taken;
}

TEST(RowKernels, LoadOnlyIfEveryActiveLaneIsInsideTheWindow) {
  on_each_target([](const RowKernels& kernels, std::mt19937_64& random) {
    constexpr int rounds = 1000;
    int taken = 0;
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      const Word size = 1 << random() % 3, count = 1 + random() % 8, row = 16 << random() % 3;
      const Mask lanes = first_lanes(row) & (round % 2 == 0 ? ~Mask{0} : random() | 1);
      taken += try_load(kernels, size, count, row, lanes, random);
    }
    EXPECT_GT(taken, rounds / 4);
    EXPECT_LT(taken, rounds * 3 / 4);
  });
}

}  // namespace
}  // namespace coopref::simt
