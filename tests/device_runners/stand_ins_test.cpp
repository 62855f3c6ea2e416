// The GLSL back end spells every generated case, also where GLSL lacks a type or an operation.
#include "device_runners/vulkan/stand_ins.h"

#include <gmock/gmock.h>

#include "conformance/features.h"
#include "conformance/generator/generator.h"
#include "conformance/judge.h"
#include "emulator/program/listing.h"
#include "emulator/spirv/glsl.h"
#include "emulator/spirv/module.h"
#include "tests/support/cases.h"
#include "tests/support/scale.h"

namespace coopref {
namespace {

TEST(StandIns, TheGlslBackEndRefusesNoGeneratedCase) {
  for (const std::string& name : builtin_profile_names()) {
    const DeviceInfo device = open_runner({{Api::spirv}, name})->info();
    const Generator generator(device.capabilities, load_profile(name));
    for (int index = 0; index < scaled(name == "exact" ? 1000 : 50); ++index)
      EXPECT_NO_THROW(lower(generator.generate(11, index), device)) << name << ", case " << index;
  }
}

TEST(StandIns, ChangeNoResultAndCompile) {
  const Profile exact = load_profile("exact");
  const DeviceInfo device = open_runner({{Api::spirv}})->info();
  const Generator generator(device.capabilities, exact);
  Features seen;
  for (int index = 0; index < scaled(1500); ++index) {
    const Case test = generator.generate(12, index), spelt = with_stand_ins(test);
    if (spelt == test) continue;
    SCOPED_TRACE(listing(test));
    validate(spelt);
    const Judgement judgement =
        compare(test, expect(test, exact), interpret(spelt, exact).buffers());
    EXPECT_EQ(judgement.verdict, Verdict::pass) << judgement.detail;
    const std::size_t known = seen.size();
    seen.merge(case_features(test, device.capabilities));
    if (seen.size() == known) continue;
    EXPECT_NO_THROW(spirv::Module(spirv::compile_glsl(lower(test, device).source)));
  }
  EXPECT_THAT(seen, testing::IsSupersetOf({"type:tf32", "type:f64"}));
}

/// What the stand-in for a conversion makes of one value.
Bits through_stand_in(Type from, Type to, Bits bits, bool saturating = false) {
  Case test =
      make_case({}, {{Storage::buffer, from, 1, 1}, {Storage::buffer, to, 1, 1}},
                {{from, Scope::subgroup, 1, 1, Use::a}, {to, Scope::subgroup, 1, 1, Use::a}},
                {load_rows(m0, a0, 1), op::Convert{m1, m0, saturating}, store_rows(m1, a1, 1)});
  write_bits(test.inputs[0].data(), size_of(from), bits);
  const Buffers outputs = interpret(with_stand_ins(test), load_profile("exact")).buffers();
  return read_bits(outputs[1].data(), size_of(to));
}

TEST(StandIns, RoundToTf32OnceAndToEven) {
  using enum Type;
  const std::pair<Bits, Bits> singles[] = {
      {0x3f801000, 0x3f800000}, {0x3f803000, 0x3f804000},  // ties
      {0xbf801001, 0xbf802000}, {0x3fffffff, 0x40000000}, {0x00001000, 0x00000000},
      {0x80001001, 0x80002000},  // subnormals
      {0x80000001, 0x80000000},  // the sign of a zero
      {0x7f7fefff, 0x7f7fe000}, {0x7f7ff000, 0x7f800000}, {0xff800000, 0xff800000}};
  for (const auto& [given, rounded] : singles)
    EXPECT_EQ(through_stand_in(f32, tf32, given), rounded) << given;
  // Just above a tie, by less than an f32 holds.
  EXPECT_EQ(through_stand_in(f64, tf32, 0x3ff0020000000001), 0x3f802000);
  EXPECT_EQ(through_stand_in(u32, tf32, 0x40080001), 0x4e802000);
  EXPECT_EQ(through_stand_in(tf32, f32, 0x3f801fff), 0x3f800000);
}

TEST(StandIns, SaturateFromEightBitsAndFromF64) {
  using enum Type;
  EXPECT_EQ(through_stand_in(e5m2, e4m3, 0x60, true), 0x7e);         // 512 becomes 448
  EXPECT_EQ(through_stand_in(e5m2, e4m3, 0xfc, true), 0xfe);         // and so does an infinity
  EXPECT_EQ(through_stand_in(e5m2, e4m3, 0x5e, true), 0x7c);         // 384 stays
  EXPECT_EQ(through_stand_in(e5m2, e4m3, 0x7e, true) & 0x7f, 0x7f);  // and so does a NaN
  EXPECT_EQ(through_stand_in(f64, e5m2, 0xc330000000000000, true), 0xfb);
}

}  // namespace
}  // namespace coopref
