// Whatever a profile lists, the generator and the suite make sound cases, or none.
#include "conformance/usable_forms.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "conformance/choices.h"
#include "conformance/generator/generator.h"
#include "conformance/judge.h"
#include "conformance/suite/suite.h"
#include "device_runners/cuda/capabilities.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/program/support.h"
#include "emulator/program/validate.h"
#include "tests/support/scale.h"

namespace coopref {
namespace {

Json some_form(Choices& choices) {
  const auto extent = [&] {
    return choices.percent(75) ? choices.one_of({4, 8, 16}) : choices.one_of({1, 2, 3, 6, 17, 24});
  };
  const bool floats = choices.percent(50);
  const char* types = floats ? choices.one_of({"f16,f16,f32", "bf16,bf16,bf16", "e2m1,e4m3,f32"})
                             : choices.one_of({"s8,s8,s32", "u8,s8,s8", "s32,s32,s8"});
  const bool wide = choices.percent(50);
  const int m = extent(), n = extent(), k = extent();
  return {{"path", "vulkan"},
          {"types", {types}},
          {"shapes", {fmt::format("{}x{}x{}", m, n, k)}},
          {"summation", "exact"},
          {"evidence", "published"},
          {"scopes", {wide ? "workgroup" : "subgroup"}},
          {"invocations", {wide ? choices.one_of({0, 0, 32, 64, 96, 128, 2048}) : 0}},
          {"flexible", choices.percent(40)},
          {"saturating", !floats && choices.percent(30)}};
}

Json some_profile(Choices& choices) {
  Json json = {{"format", 2},
               {"subgroup_sizes", choices.one_of<Json>({{32}, {64, 32}, {4, 16}})},
               {"max_workgroup_size", choices.one_of({64, 96, 1024, 4096})},
               {"max_dimension", choices.one_of({8, 24, 256})},
               {"shared_bytes", choices.one_of({16384, 32768})},
               {"reserved_shared_bytes", choices.one_of({0, 0, 2048, 65536})},
               {"features", Json::array()},
               {"summations", {{"exact", {{"family", "exact"}}}}}};
  for (const Feature feature : all_of<Feature>()) {
    if (choices.percent(60)) json["features"].push_back(name_of(feature));
  }
  for (auto count = choices.between(1, 3); count > 0; --count)
    json["forms"].push_back(some_form(choices));
  if (choices.percent(30)) json["forms"].back()["subgroup_size"] = json["subgroup_sizes"].back();
  if (choices.percent(30)) json["max_decode_width"] = 4;
  return json;
}

/// Empty if the case is valid, listed and defined, or is skipped for the size of its launch.
std::string problem_of(const Case& test, const Profile& profile) {
  try {
    validate(test);
    const auto reason = why_unsupported(test, profile.capabilities);
    if (reason) return reason->starts_with("invalid-launch") ? "" : *reason;
    interpret(test, profile);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(UsableForms, OddProfilesGetOnlySoundCases) {
  int usable = 0, unusable = 0;
  for (int seed = 0; seed < scaled(300); ++seed) {
    Choices choices(seed);
    const std::string text = some_profile(choices).dump();
    SCOPED_TRACE(text);
    const Profile profile = parse_profile(text, "odd");
    const std::vector<SuiteTest> suite = suite_for(profile.capabilities, latest_suite_version);
    if (suite.empty()) {
      EXPECT_THROW(Generator(profile.capabilities, profile), Unsupported);
      ++unusable;
      continue;
    }
    const Generator generator(profile.capabilities, profile);
    for (int index = 0; index < 10; ++index) {
      EXPECT_EQ(problem_of(generator.generate(seed, index), profile), "") << "case " << index;
      const SuiteTest test = choices.one_of(suite);
      EXPECT_EQ(problem_of(test.build(), profile), "") << test.name;
    }
    ++usable;
  }
  EXPECT_GT(usable, unusable / 2);
  EXPECT_GT(unusable, 0);
}

TEST(UsableForms, RealDevicesLoseOnlyFormsOfLessThanAByte) {
  std::map<std::string, Capabilities> devices;
  for (const std::string& name : builtin_profile_names())
    devices[name] = load_profile(name).capabilities;
  for (const std::uint32_t architecture : {80, 89, 90, 100, 120})
    devices[fmt::format("CUDA {}", architecture)] = cuda_capabilities(architecture);
  for (const auto& [name, listed] : devices) {
    std::vector<std::string> expected, kept;
    for (const Form& form : listed.forms) {
      if (format_of(form.types.a).width >= 8 && format_of(form.types.b).width >= 8)
        expected.push_back(format_as(form));
    }
    for (const Form& form : usable_part(listed).forms) kept.push_back(format_as(form));
    EXPECT_EQ(kept, expected) << name;
  }
}

}  // namespace
}  // namespace coopref
