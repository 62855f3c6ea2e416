// What the suite holds, and that it stays so.
#include "conformance/suite/suite.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "conformance/digest.h"
#include "conformance/features.h"
#include "conformance/judge.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/program/case_json.h"
#include "emulator/program/support.h"
#include "emulator/program/validate.h"
#include "emulator/program/walk.h"
#include "emulator/support/files.h"
#include "tests/support/scale.h"

namespace coopref {
namespace {

/// A list that no change to a profile can touch.
Capabilities frozen_list() {
  const Json document =
      parse_json(read_file(COOPREF_TESTS_DIR "/released/1.0/suite/device.json"), "device.json");
  JsonReader reader(document, "device.json");
  return read_capabilities(reader);
}

Capabilities with_maintenance1(Capabilities listed) {
  listed.features.insert({Feature::ext_reductions, Feature::ext_conversions,
                          Feature::ext_per_element_operations, Feature::ext_get_coordinate});
  return listed;
}

std::string digests_of(const std::vector<SuiteTest>& tests) {
  std::string names, digests;
  for (const SuiteTest& test : tests) {
    names += test.name + '\n';
    digests += fmt::to_string(digest(to_json(test.build()).dump()));
  }
  return fmt::format("{} tests, names {:016x}, cases {:016x}\n", tests.size(), digest(names),
                     digest(digests));
}

// Not expected values but promises: baselines name these tests.
TEST(Suite, VersionOneNeverChanges) {
  EXPECT_EQ(digests_of(suite_for(with_maintenance1(frozen_list()))),
            read_file(COOPREF_TESTS_DIR "/released/1.0/suite/digests.txt"));
}

TEST(Suite, VersionTwoHoldsVersionOneAndNeverChanges) {
  const Capabilities listed = with_maintenance1(frozen_list());
  const std::vector<SuiteTest> first = suite_for(listed, 1);
  std::vector<SuiteTest> kept, added;
  for (const SuiteTest& test : suite_for(listed, 2))
    (std::ranges::binary_search(first, test.name, {}, &SuiteTest::name) ? kept : added)
        .push_back(test);
  EXPECT_EQ(digests_of(kept), read_file(COOPREF_TESTS_DIR "/released/1.0/suite/digests.txt"));
  EXPECT_EQ(digests_of(added), "316 tests, names 22876e33193fa636, cases e4ca206f8591a5e8\n");
}

TEST(Suite, VersionTwoTestsADeviceThatHasMaintenance1Alone) {
  Capabilities listed = frozen_list();
  listed.features.clear();
  listed = with_maintenance1(listed);
  Features missing = {"op:reduce type:s32",
                      "op:reduce reduce:2x2",
                      "op:per-element use:A",
                      "op:convert convert:to-accumulator",
                      "op:convert use:B",
                      "op:transpose use:A",
                      "op:transpose convert:while-transposing",
                      "op:per-component fragment:coordinate"};
  for (const SuiteTest& test : suite_for(listed, 2)) {
    if (test.name.find("_ext") == test.name.npos) continue;
    const Case built = test.build();
    ASSERT_EQ(why_unsupported(built, listed).value_or(""), "") << test.name;
    for (const Features& features : statement_features(built, listed)) {
      std::erase_if(missing, [&](const std::string& pair) {
        const std::size_t space = pair.find(' ');
        return std::ranges::includes(
            features,
            Features{"extension:maintenance1", pair.substr(0, space), pair.substr(space + 1)});
      });
    }
  }
  EXPECT_EQ(missing, Features{});
}

TEST(Suite, ANameMeansOneCaseOnEveryDevice) {
  std::map<std::string, SuiteTest> first;
  int shared = 0;
  for (const char* device : {"sm90-vulkan", "sm80", "rdna3"}) {
    for (const SuiteTest& test :
         suite_for(with_maintenance1(load_profile(device).capabilities), latest_suite_version)) {
      EXPECT_EQ(test.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_."),
                test.name.npos)
          << test.name;
      const auto [entry, is_new] = first.try_emplace(test.name, test);
      if (is_new) continue;
      ++shared;
      EXPECT_TRUE(entry->second.build() == test.build()) << test.name;
    }
  }
  EXPECT_GT(shared, 300);
}

TEST(Suite, TakesEveryListedTypeThroughEveryOperationThatItHas) {
  const Capabilities listed = frozen_list();
  std::set<std::string> met;
  for (const SuiteTest& test : suite_for(listed)) {
    const Case built = test.build();
    for (const Statement* statement : all_statements(built.program.body)) {
      for (const MatrixId* id : parts_of(*statement).matrices)
        met.insert(fmt::format("{} of {}", statement->name(), built.program[*id]));
      if (const auto* product = statement->as<op::MulAdd>())
        met.insert(format_as(request_for(built.program, *product)));
    }
  }
  for (const Form& form : listed.forms) {
    EXPECT_TRUE(
        met.contains(format_as(MulAddRequest{form.types, form.shape, form.scope, form.saturating,
                                             form.path == "vulkan" ? "" : form.path})))
        << format_as(form);
    for (const Use use : all_of<Use>()) {
      const MatrixType type = form.operand(use);
      std::vector<std::string> operations = {"load",          "store",       "fill",
                                             "convert",       "per-element", "per-component",
                                             "set-component", "load-tensor", "store-tensor"};
      if (has_arithmetic(type.component))
        operations.insert(operations.end(), {"arithmetic", "negate", "scale"});
      if (use == Use::accumulator && is_float(type.component)) operations.emplace_back("reduce");
      for (const std::string& operation : operations)
        EXPECT_TRUE(met.contains(fmt::format("{} of {}", operation, type)))
            << operation << " of " << format_as(type);
    }
  }
}

// The features are those that coverage reports name, not the suite's own factors.
TEST(Suite, EveryPairOfTensorFeaturesMeetsInALoadAndInAStore) {
  const Capabilities listed = frozen_list();
  std::vector<Features> accesses;
  for (const SuiteTest& test : suite_for(listed)) {
    if (test.name.find("_tensor.") == test.name.npos) continue;
    for (Features& features : statement_features(test.build(), listed))
      accesses.push_back(std::move(features));
  }
  using Kinds = std::vector<std::vector<std::string>>;
  const Kinds of_both = {{"rank:1", "rank:2", "rank:3", "rank:4", "rank:5"},
                         {"clamp:undefined", "clamp:constant", "clamp:clamp-to-edge",
                          "clamp:repeat", "clamp:repeat-mirrored"},
                         {"layout:slice"},
                         {"layout:stride"},
                         {"layout:innermost-stride-not-one"},
                         {"view:permuted", "view:stride"},
                         {"view:dimension"},
                         {"view:clip"},
                         {"storage:buffer", "storage:shared"},
                         {"spelling:specialization", "spelling:runtime"},
                         {"scope:subgroup", "scope:workgroup"}};
  Kinds of_loads = of_both;
  of_loads.insert(of_loads.end(), {{"layout:block-size"},
                                   {"decoder:scalar", "decoder:vector"},
                                   {"layout:slice-smaller-than-the-matrix"}});
  for (const auto& [operation, kinds] :
       {std::pair("op:load-tensor", of_loads), {"op:store-tensor", of_both}}) {
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        for (const std::string& x : kinds[i]) {
          for (const std::string& y : kinds[j]) {
            if (x.starts_with("decoder") && y == "storage:shared") continue;  // undefined
            const Features wanted = {operation, x, y};
            EXPECT_TRUE(std::ranges::any_of(accesses, [&](const Features& all) {
              return std::ranges::includes(all, wanted);
            })) << fmt::to_string(wanted);
          }
        }
      }
    }
  }
}

/// Only these need a profile.
bool may_be_skipped(const std::string& name) {
  const bool of_floats = name.find(".f") != name.npos;
  return name.ends_with("inexact") || name.ends_with("any_bits") || name.ends_with("_saturating") ||
         name.ends_with("copy") || name.ends_with("each_invocation") ||
         (of_floats && name.ends_with("divide"));
}

class EachProfile : public testing::TestWithParam<std::string> {};

TEST_P(EachProfile, DrawsNoViolationAsAnUnknownDevice) {
  Profile profile = load_profile(GetParam());
  if (profile.name == "sm90-vulkan") profile.capabilities = with_maintenance1(profile.capabilities);
  const auto tests = suite_for(profile.capabilities, latest_suite_version);
  ASSERT_FALSE(tests.empty());
  for (std::size_t i = 0; i < tests.size(); i += scaled(10) < 10 ? 97 : 1) {
    const std::string& name = tests[i].name;
    SCOPED_TRACE(name);
    const Case test = tests[i].build();
    validate(test);
    ASSERT_EQ(why_unsupported(test, profile.capabilities).value_or(""), "");
    Buffers outputs = interpret(test, profile).buffers();
    try {
      const Judgement judgement = compare(test, expect(test, std::nullopt), std::move(outputs));
      EXPECT_FALSE(fails(judgement.verdict, false)) << judgement.detail;
    } catch (const Unsupported& reason) {
      EXPECT_TRUE(may_be_skipped(name)) << reason.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Suite, EachProfile, testing::ValuesIn(builtin_profile_names()));

}  // namespace
}  // namespace coopref
