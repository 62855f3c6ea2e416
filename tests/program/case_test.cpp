// Cases: reading their files, and running them.
#include "conformance/case_file.h"
#include "emulator/program/support.h"
#include "emulator/support/files.h"
#include "tests/support/cases.h"
#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace coopref {
namespace {

using enum Type;
using Kind = Expr::Kind;

const std::string doubling = read_file(COOPREF_TESTS_DIR "/program/doubling.json");
const Profile exact = load_profile("exact");
const Expr invocation = expr::leaf(Kind::invocation_id), subgroup = expr::leaf(Kind::subgroup_id);

Case load_text(std::string_view text) {
  const Scratch scratch;
  write_file(scratch / "case.json", text);
  return load_case(scratch / "case.json").test;
}

std::string edited(std::string_view old, std::string_view with) {
  return std::string(doubling).replace(doubling.find(old), old.size(), with);
}

std::string breach_of(const Case& test, const Options& options = {}) {
  return message_of<UndefinedBehavior>([&] { interpret(test, exact, options); });
}

TEST(CaseFile, AHandWrittenOneRuns) {
  Bytes expected(64);
  for (int i = 0; i < 64; ++i) expected[i] = 2 * i;
  const Expectation result = interpret(load_text(doubling), exact);
  EXPECT_EQ(result.buffers(), (Buffers{expected, {}}));
  EXPECT_TRUE(result.portability.portable);
}

TEST(CaseFile, AByteOrderMarkAndCrlfChangeNothing) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : doubling) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_TRUE(load_text(text) == load_text(doubling));
}

TEST(CaseFile, ErrorsAreOneLineThatNamesThePlace) {
  const std::pair<std::string, std::string_view> all[] = {
      {"", ": not valid JSON"},
      {doubling.substr(0, 300), ": not valid JSON"},
      {"[]", ": expected an object"},
      {std::string(1000, '['), ": nested deeper"},
      {edited("\"format\": 1", "\"format\": 7"), ": the file has format 7"},
      {edited("\"note\"", "\"notes\""), ": unknown key \"notes\""},
      {edited("size\": 8", "size\": 12"), ": launch: a subgroup size is a power of two"},
      {edited("size\": 8", "size\": 256"), ": launch: a subgroup size is a power of two up to 128"},
      {edited("size\": 8", "size\": -8"), "#/launch/subgroup_size: expected an integer"},
      {edited("\"a1\": {", "\"a2\": {"), "#/arrays: \"a1\" is missing"},
      {edited("64}", "65}"), ": a0: it takes 65 bytes of input, not 64"},
      {edited("64}", "4000000000}"), ": a0: the arrays exceed"},
      {edited("u8 8x8", "u9 8x8"), "#/matrices/m0/type: \"u9\" is not one of"},
      {edited("\"scale\"", "\"scale\\n\""), "#/body/4: \"scale\\n\" is not one of: load,"},
      {edited("\"stride\": 8, ", ""), "#/body/0: \"stride\" is missing"},
      {edited("\"result\": \"m0\"", "\"result\": \"m1\""),
       ": statement 1 (load): m1 is not declared"},
      {edited("\"result\": \"m0\"", "\"result\": \"a0\""),
       "#/body/0/result: expected a name such as m0"},
      {edited("\"element\": 0", "\"element\": \"i0\""), ": statement 1 (load): i0 is used outside"},
      {edited("\"element\": 0", "\"element\": []"), "#/body/0/element: the expression has too few"},
      {edited("\"element\": 0", "\"element\": \"invocation_id\""),
       ": statement 1 (load): invocation_id stands only"},
      {edited("\"u8\", \"0x2\"", "\"s8\", \"0x2\""),
       ": statement 5 (scale): the factor must be u8"},
      {edited("0x2", "0x200"), ": statement 5 (scale): 0x200 has too many bits"},
      {edited("u8 8x8", "e4m3 8x8"), ": no-arithmetic: statement 5 (scale)"},
      {edited("\"0001", "\"000g"), "#/inputs/a0: byte 1 is \"0g\""},
      {edited("\"a0\": \"00", "\"a7\": \"00"), "#/inputs/a7: no such array"},
      {edited("\"a0\": \"00", "\"A\": \"00"), "#/inputs/A: expected a name such as a0"},
  };
  for (const auto& row : all) {
    const std::string message = message_of<InvalidInput>([&] { load_text(row.first); });
    EXPECT_TRUE(holds(message, fmt::format("case.json{}", row.second)));
    EXPECT_EQ(message.find('\n'), message.npos) << message;
  }
}

TEST(Interpreter, ADataRaceNamesBothAccesses) {
  const Case test = make_case(
      {.subgroups = 2}, {{Storage::shared, u32, 1, 16}}, {{u32, Scope::subgroup, 4, 4, Use::a}},
      {op::Branch{subgroup, {store_rows(m0, a0, 4)}, {load_rows(m0, a0, 4)}}});
  EXPECT_EQ(breach_of(test),
            "data-race: load at statement 3 (workgroup 0, subgroup 0): reads byte 0 of a0, which "
            "store at statement 2 (workgroup 0, subgroup 1) wrote, and nothing orders the two");
  EXPECT_EQ(breach_of(test, {.allowed = {Rule::data_race_in_subgroup}}), breach_of(test));
  EXPECT_EQ(breach_of(test, {.allowed = {Rule::data_race}}), "no error");
}

TEST(Interpreter, LanesAreNotInLockstep) {
  for (const std::uint32_t size : {8, 32, 128}) {
    const auto exchange = [&](std::uint32_t distance, std::vector<Storage> covered) {
      const Expr other = expr::binary(Operator::bit_xor, invocation, expr::u32(distance));
      return make_case({.subgroup_size = size},
                       {{Storage::buffer, u32, 1, size}, {Storage::shared, u32, 1, size}}, {},
                       {op::Invocations{{op::SetEntry{a1, invocation, invocation}}},
                        op::Barrier{Scope::subgroup, std::move(covered)},
                        op::Invocations{{op::SetEntry{a0, invocation,
                                                      expr::unary(Kind::entry, u32, other, 1)}}}});
    };
    EXPECT_TRUE(
        holds(breach_of(exchange(1, {})), "data-race-in-subgroup: set-entry at statement 5"));
    EXPECT_EQ(breach_of(exchange(0, {})), "no error");
    EXPECT_EQ(interpret(exchange(1, {Storage::shared}), exact).buffers()[0][4 * 6], 7);
  }
}

TEST(Interpreter, SharedMemoryStartsUndefinedInEachWorkgroup) {
  const Expr workgroup = expr::leaf(Kind::workgroup_id);
  const Case test = make_case(
      {.workgroups = 2}, {{Storage::buffer, u32, 1, 32}, {Storage::shared, u32, 1, 16}},
      {{u32, Scope::workgroup, 4, 4, Use::a}},
      {op::Fill{m0, expr::u32(1)}, op::Branch{workgroup, {}, {store_rows(m0, a1, 4)}},
       op::Barrier{Scope::workgroup, {Storage::shared}}, load_rows(m0, a1, 4),
       store_rows(m0, a0, 4, expr::binary(Operator::multiply, workgroup, expr::u32(16)))});
  EXPECT_EQ(breach_of(test),
            "uninitialized: store at statement 6 (workgroup 1): an undefined value reaches byte 64 "
            "of a0");
}

TEST(Interpreter, ABranchOnAnUndefinedValueMakesWhatItAssignsUndefined) {
  const auto branching_on = [](const Expr& condition) {
    return make_case(
        {}, {{Storage::buffer, u32, 1, 32}, {Storage::shared, u32, 1, 1}},
        {{u32, Scope::subgroup, 4, 8, Use::a}},
        {op::Fill{m0, expr::u32(1)},
         op::Invocations{{op::Branch{condition, {op::SetComponent{m0, expr::u32(0), invocation}}}}},
         store_rows(m0, a0, 8)});
  };
  EXPECT_TRUE(holds(breach_of(branching_on(expr::unary(Kind::entry, u32, expr::u32(0), 1))),
                    "uninitialized: store at statement 5"));
  EXPECT_EQ(breach_of(branching_on(invocation)), "no error");
}

/// An A matrix becomes an accumulator, gets its coordinates added, and is transposed to an A again.
Case of_maintenance1() {
  using expr::argument;
  using expr::binary;
  Case test = make_case({}, {{Storage::buffer, u8, 1, 8}},
                        {{u8, Scope::subgroup, 2, 4, Use::a},
                         {u32, Scope::subgroup, 2, 4, Use::accumulator},
                         {u8, Scope::subgroup, 4, 2, Use::a}},
                        {});
  test.inputs[0] = {100, 100, 100, 100, 200, 200, 200, 250};
  const Expr place =
      binary(Operator::add, binary(Operator::multiply, argument(0), expr::u32(10)), argument(1));
  test.program.functions = {{{u32, u32, u32}, binary(Operator::add, place, argument(2))}};
  test.program.body = {load_rows(m0, a0, 4),
                       op::Convert{m1, m0},
                       op::PerComponent{m1, {0}, {m1}, true},
                       op::Transpose{m2, m1},
                       op::Barrier{Scope::subgroup, {Storage::buffer}},
                       store_rows(m2, a0, 2)};
  test.program.maintenance1 = true;
  return test;
}

TEST(Maintenance1, ItsOperationsArePortable) {
  const Expectation result = interpret(of_maintenance1(), exact);
  EXPECT_EQ(result.buffers()[0], (Bytes{100, 210, 101, 211, 102, 212, 103, 263 - 256}));
  EXPECT_TRUE(result.portability.portable);
}

TEST(Maintenance1, OnlyACaseThatHasItTakesFormatTwo) {
  const std::string text = case_text({of_maintenance1()});
  EXPECT_TRUE(holds(text, "\"format\": 2"));
  EXPECT_TRUE(load_text(text) == of_maintenance1());
  EXPECT_TRUE(holds(case_text({load_text(doubling)}), "\"format\": 1"));
}

TEST(Maintenance1, EachOperationNeedsTheKeyAndItsOwnFeature) {
  const Case whole = of_maintenance1();
  for (const auto& [number, feature] : {std::pair(1, Feature::ext_conversions),
                                        {2, Feature::ext_get_coordinate},
                                        {3, Feature::ext_conversions}}) {
    Case test = whole;
    test.program.body = {whole.program.body[number]};
    Capabilities listed{.forms = exact.capabilities.forms, .features = exact.capabilities.features};
    listed.features.erase(feature);
    EXPECT_TRUE(
        holds(why_unsupported(test, listed).value_or(""), fmt::format("feature {} ", feature)));
    test.program.maintenance1 = false;
    EXPECT_TRUE(holds(message_of<InvalidInput>([&] { validate(test); }), "needs \"maintenance1\""));
  }
}

TEST(Interpreter, ShuffledLanesChangeOnlyWhatDependsOnTheLayout) {
  const auto survives_shuffle = [](const Expr& addend) {
    const Expr zero = expr::u32(0), own = expr::unary(Kind::component, u32, zero);
    Case test = make_case(
        {}, {{Storage::buffer, u32, 1, 32}, {Storage::buffer, u32, 1, 32}},
        {{u32, Scope::subgroup, 4, 8, Use::a}},
        {load_rows(m0, a0, 8),
         op::Invocations{{op::SetComponent{m0, zero, expr::binary(Operator::add, own, addend)}}},
         store_rows(m0, a1, 8)});
    for (int i = 0; i < 128; ++i) test.inputs[0][i] = i;
    EXPECT_FALSE(interpret(test, exact).portability.portable);
    return interpret(test, exact, {.lane_shuffle = 1}).buffers() ==
           interpret(test, exact).buffers();
  };
  EXPECT_TRUE(survives_shuffle(expr::u32(5)));
  EXPECT_FALSE(survives_shuffle(invocation));
}

}  // namespace
}  // namespace coopref
