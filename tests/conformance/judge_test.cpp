// Which differences the judge lets pass, and how it weighs the others.
#include "conformance/case_file.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"

namespace coopref {
namespace {

using enum Type;
using enum Verdict;

constexpr Bits one = 0x3F800000, sign = 0x80000000, infinity = 0x7F800000;
constexpr std::uint32_t guard = 4;  // elements on each side of the stored matrix

/// Fills an accumulator, applies the statements, and stores it. A and B hold ones.
Case storing(Bits fill, const Block& statements) {
  Block body = {op::Fill{m0, expr::constant(f32, fill)}, op::Fill{m1, expr::constant(f16, 0x3C00)},
                op::Fill{m2, expr::constant(f16, 0x3C00)}};
  body.insert(body.end(), statements.begin(), statements.end());
  body.emplace_back(store_rows(m0, a0, 8, expr::u32(guard)));
  return make_case({}, {{Storage::buffer, f32, 1, 64 + 2 * guard}, {Storage::buffer, u8, 1, 3}},
                   {{f32, Scope::subgroup, 8, 8, Use::accumulator},
                    {f16, Scope::subgroup, 8, 8, Use::a},
                    {f16, Scope::subgroup, 8, 8, Use::b}},
                   body);
}

/// The judgement of a device that is right but for these elements of the first buffer.
Judgement with(const Case& test, const std::vector<std::pair<std::size_t, Bits>>& elements) {
  const Expectation expected = expect(test, load_profile("exact"));
  Buffers outputs = expected.buffers();
  for (const auto& [index, bits] : elements) write_bits(&outputs[0][4 * index], 4, bits);
  return compare(test, expected, outputs);
}

Verdict verdict_on(const Case& test, Bits first) { return with(test, {{guard, first}}).verdict; }

const op::MulAdd product{m0, m1, m2, m0};
const op::Arithmetic difference{m0, Operator::subtract, m0, m0};

TEST(Judge, GuardZonesAndUntouchedBuffersCount) {
  const Case test = storing(one, {product});
  EXPECT_EQ(with(test, {}).verdict, pass);
  EXPECT_EQ(with(test, {{guard - 1, 1}}).verdict, violation);
  EXPECT_EQ(with(test, {{64 + 2 * guard - 1, sign}}).verdict, violation);
  const Expectation expected = expect(test, {});
  Buffers outputs = expected.buffers();
  outputs[1][2] = 1;
  EXPECT_TRUE(holds(compare(test, expected, outputs).detail, "u8 element 2 of a1"));
}

TEST(Judge, APortableMulAddMayDeviateWithinItsBound) {
  constexpr Bits nine = 0x41100000;
  const Case test = storing(one, {product});
  EXPECT_EQ(verdict_on(test, nine), pass);
  EXPECT_EQ(verdict_on(test, nine - 1), deviation);
  EXPECT_EQ(verdict_on(test, nine + 1024), violation);
  EXPECT_EQ(verdict_on(test, infinity + 1), violation);
  EXPECT_EQ(verdict_on(storing(nine, {}), nine - 1), violation);
}

TEST(Judge, AViolationIsNotHiddenBehindADeviation) {
  const Judgement judgement = with(storing(one, {product}), {{guard, 0x41100001}, {9, one}});
  EXPECT_EQ(judgement.verdict, violation);
  EXPECT_EQ(judgement.detail,
            "2 elements differ; the first beyond its bound is f32 element 9 of a0 (byte 36): "
            "expected 0x41100000 (9), got 0x3f800000 (1)");
}

TEST(Judge, OnlyAComputedZeroMayHaveEitherSign) {
  EXPECT_EQ(verdict_on(storing(one, {difference}), sign), pass);
  EXPECT_EQ(verdict_on(storing(one, {difference}), 1), violation);
  EXPECT_EQ(verdict_on(storing(0, {}), sign), violation);
  EXPECT_EQ(verdict_on(storing(1, {difference}), sign), deviation);  // a profile fixes the sign
}

TEST(Judge, OnlyAComputedNanMayHaveAnyBits) {
  EXPECT_EQ(verdict_on(storing(infinity, {difference}), sign | (infinity + 5)), pass);
  EXPECT_EQ(verdict_on(storing(infinity, {difference}), infinity), deviation);
  EXPECT_EQ(verdict_on(storing(infinity + 1, {}), infinity + 2), violation);
}

TEST(Judge, ExpectsNothingWithoutEvidence) {
  const Case inexact = storing(one + 1, {product});
  EXPECT_TRUE(holds(message_of<Unsupported>([&] { expect(inexact, {}); }), "no profile"));
  Profile guessed = load_profile("exact");
  for (Form& form : guessed.capabilities.forms) form.evidence = Evidence::assumed;
  EXPECT_TRUE(holds(message_of<Unsupported>([&] { expect(inexact, guessed); }), "no evidence"));
  EXPECT_TRUE(expect(storing(one, {product}), guessed).portability.portable);
}

TEST(Judge, DeviationsFailOnlyAStrictRun) {
  for (const Verdict verdict : {violation, crash, timeout}) EXPECT_TRUE(fails(verdict, false));
  for (const Verdict verdict : {pass, unsupported}) EXPECT_FALSE(fails(verdict, true));
  EXPECT_TRUE(fails(deviation, true));
  EXPECT_FALSE(fails(deviation, false));
}

}  // namespace
}  // namespace coopref
