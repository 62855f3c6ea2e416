// The vector kernels against the scalar functions that they hasten, on every instruction set.
#include "emulator/simt/row_kernels.h"

#include <random>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace coopref::simt {
namespace {

constexpr std::uint32_t length = 32;

std::vector<ScalarFunction> all_functions() {
  using enum ScalarOp;
  const auto integer = [](std::uint32_t width) { return ScalarType{.width = width}; };
  const std::array floats = {ScalarType::of(Type::f16), ScalarType::of(Type::f32)};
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
      if (op == float_to_float)
        all.insert(all.end(), {{op, real, floats[0]}, {op, real, floats[1]}});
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

TEST(RowKernels, GiveTheBitsOfTheScalarFunctions) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(~(target - 1));  // or the best weaker one that is compiled
    const RowKernels& kernels = row_kernels();
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test is seeded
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
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace coopref::simt
