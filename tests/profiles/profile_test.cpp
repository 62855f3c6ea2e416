// Loading profiles, and choosing one for a device.
#include "emulator/profiles/profile.h"

#include "emulator/support/files.h"
#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace coopref {
namespace {

constexpr std::string_view toy = R"({
  "format": 1, "subgroup_sizes": [4],
  "summations": {"sum": {"family": "exact"}},
  "forms": [{"path": "p", "types": ["f16,f16,f32"], "shapes": ["4x2x8"], "summation": "sum"}],
  "lanes": [{"uses": ["A"], "types": ["f16"], "lane": [["row", 4, 1]], "evidence": "published"}],
  "conversions": [{"to": ["bf16"], "keeps_top_bits": true, "evidence": "recorded"}],
  "reductions": [{"type": "f32 4x2 accumulator subgroup", "mask": "column", "stages": [[1], [0]],
                  "evidence": "measured"}]
})";

Profile load_text(std::string_view text) {
  const Scratch scratch;
  write_file(scratch / "toy.json", text);
  return load_profile(scratch / "toy.json");
}

TEST(Profile, AFileListsItsShapesAndNoOthers) {
  const Capabilities listed = load_text(toy).capabilities;
  EXPECT_TRUE(listed.lists({Type::f16, Scope::subgroup, 4, 8, Use::a}, {.subgroup_size = 4}));
  EXPECT_TRUE(listed.lists({Type::f16, Scope::subgroup, 8, 2, Use::b}, {.subgroup_size = 4}));
  EXPECT_FALSE(listed.lists({Type::f16, Scope::subgroup, 4, 8, Use::b}, {.subgroup_size = 4}));
  EXPECT_FALSE(listed.lists({Type::f16, Scope::subgroup, 8, 8, Use::a}, {.subgroup_size = 4}));
  EXPECT_FALSE(listed.lists({Type::f16, Scope::workgroup, 4, 8, Use::a}, {.subgroup_size = 4}));
  EXPECT_EQ(listed.forms.at(0).evidence, Evidence::assumed);
}

TEST(Profile, AMalformedFormulaIsNamedWithItsPlace) {
  const std::pair<std::string, std::string> all[] = {
      {"x +", "expected a number, a name or a bracket, at the end"},
      {"x y", "expected an operator, before \"y\""},
      {"x * y", "nothing is called \"y\""},
      {"(x", "expected ')'"},
      {"min(x)", "min takes 2 operands"},
      {"exp(x)", "\"exp\" is not one of: rcp"},
      {"f16(x) * x", "the operands of one operation differ in type"},
      {"ex2(x)", "ex2 needs a \"function_unit\""},
      {std::string(2000, '('), "a formula has at most 1024 characters"}};
  for (const auto& [formula, error] : all) {
    try {
      load_text(fmt::format(R"({{"format": 2, "extends": "rdna3", "compiler": {{
          "evidence": "assumed", "rules": [{{"type": "f32", "exp": "{}"}}]}}}})",
                            formula));
      ADD_FAILURE() << formula << " was accepted";
    } catch (const InvalidInput& refusal) {
      const std::string_view said = refusal.what();
      EXPECT_NE(said.find("#/compiler/rules/0/exp: " + error), said.npos) << said;
    }
  }
}

TEST(Profile, ErrorsNameTheFileAndThePlace) {
  const struct {
    std::string_view old, with, error;
  } all[] = {
      {"\"format\": 1", "\"format\": 3", ": the file has format 3"},
      {"\"path\"", R"("subgroup_size": 8, "path")",
       ": the form p subgroup f16,f16,f32 4x2x8, subgroups of 8 is for none"},
      {"\"format\": 1,", "\"format\": 1", ": not valid JSON"},
      {"\"format\": 1", R"("extends": "sm91")", "#/extends: this is no built-in profile"},
      {"\"lanes\"", "\"lane\"", ": unknown key \"lane\""},
      {"[4]", "[]", ": \"subgroup_sizes\" is missing or empty"},
      {"[4]", "[0]", "#/subgroup_sizes/0: expected an integer from 1"},
      {"\"exact\"", "\"exakt\"", "#/summations/sum"},
      {"f16,f16,f32", "f16,f32", "#/forms/0/types/0: \"f16,f32\" is not of the form"},
      {"f16,f16,f32", "f16,s8,f32", ": the form p subgroup f16,s8,f32"},
      {"4x2x8", "4x0x8", "#/forms/0/shapes/0: \"0\" is not a size"},
      {R"(: "sum")", R"(: "some")", "#/forms/0/summation: \"summations\" has no entry"},
      {R"(, "summation": "sum")", "", ": the form p subgroup f16,f16,f32 4x2x8 names no"},
      {"4, 1]", "4]", "#/lanes/0/lane/0: expected [axis"},
      {"published", "hearsay", "#/lanes/0/evidence: \"hearsay\" is not one of: measured"},
      {"\"bf16\"", "\"f16\"", "#/conversions/0: \"keeps_top_bits\" needs"},
      {"[[1], [0]]", "[[1], [1]]", "#/reductions/0: the stages must name each bit"},
  };
  for (const auto& row : all) {
    std::string text(toy);
    text.replace(text.find(row.old), row.old.size(), row.with);
    EXPECT_TRUE(holds(message_of<InvalidInput>([&] { load_text(text); }),
                      fmt::format("toy.json{}", row.error)));
  }
}

TEST(Profile, AnExtensionKeepsTheFormsButNotTheDevices) {
  const Profile profile = load_text(R"({"extends": "lavapipe", "subgroup_sizes": [16]})");
  EXPECT_EQ(profile.capabilities.subgroup_sizes, std::vector<std::uint32_t>{16});
  EXPECT_TRUE(
      profile.capabilities.lists({Type::s8, Scope::subgroup, 8, 8, Use::a}, {.subgroup_size = 16}));
  EXPECT_TRUE(profile.devices.empty());
}

TEST(Profile, ADeviceGetsOneByItsNameAndNeverByAGuess) {
  const auto matched = [](std::string_view api, std::string_view device) {
    return match_profile(api, device).value_or(Profile{.name = "none"}).name;
  };
  EXPECT_EQ(matched("cuda", "NVIDIA H100 80GB HBM3"), "sm90");
  EXPECT_EQ(matched("cuda", "NVIDIA H200"), "sm90");
  EXPECT_EQ(matched("vulkan", "NVIDIA H200"), "sm90-vulkan");
  EXPECT_EQ(matched("vulkan", "llvmpipe (LLVM 21.1.0, 256 bits)"), "lavapipe");
  EXPECT_EQ(matched("vulkan", "NVIDIA H1000"), "none");
}

}  // namespace
}  // namespace coopref
