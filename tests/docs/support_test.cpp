// docs/reference/support.md is made from the code. COOPREF_UPDATE_DOCS=1 makes this test write it.
#include <cstdlib>

#include <gtest/gtest.h>

#include "conformance/case_file.h"
#include "conformance/generator/generator.h"
#include "device_runners/cuda/capabilities.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

constexpr int generated_cases = 3000;

constexpr std::string_view introduction = R"(# Support

Each row holds features that generated cases reach, by the names that `coopref fuzz --coverage`
prints. The device columns are for a Hopper GPU; `coopref devices` shows what another one lists.

| Cell | Means |
|---|---|
| native | The API has the feature, so a case tests the driver's own. |
| lowered | The API lacks it and generated code stands in, so a case tests the compiler and that code. |
| not offered | The device or the back end has no such thing, and gets no such case. |
| † | No recorded run in `tests/recordings/hopper.tar.xz` has it through this API. |
| **never** | No recorded run has it natively, through either API. |

The page is made from the generator, `is_lowered` and the recorded runs, by
`COOPREF_UPDATE_DOCS=1 ./dev test -R docs`.

| Group | Features | Emulator | Vulkan | CUDA | Has run natively |
|---|---|---|---|---|---|
)";

Features reached(const Capabilities& listed, const std::string& profile) {
  const Generator generator(listed, load_profile(profile));
  Features all;
  for (int index = 0; index < generated_cases; ++index) {
    all.merge(case_features(generator.generate(1, index), listed));
  }
  return all;
}

struct Column {
  Api api;
  Features offered, ran;

  Column(Api of, const Capabilities& listed, const std::string& profile,
         const std::vector<CaseFile>& recordings)
      : api(of), offered(reached(listed, profile)) {
    for (const CaseFile& file : recordings) {
      if (!file.result || file.result->api != api || file.result->outputs.empty()) continue;
      ran.merge(case_features(file.test, listed));
    }
    offered.insert(ran.begin(), ran.end());
  }

  std::string cell(const std::string& feature) const {
    if (!offered.contains(feature)) return "not offered";
    return fmt::format("{}{}", is_lowered(feature, api) ? "lowered" : "native",
                       ran.contains(feature) ? "" : " †");
  }
  bool ran_natively(const std::string& feature) const {
    return ran.contains(feature) && !is_lowered(feature, api);
  }
};

std::string support_page(const std::vector<CaseFile>& recordings) {
  const Column vulkan(Api::vulkan, load_profile("sm90-vulkan").capabilities, "sm90-vulkan",
                      recordings);
  const Column cuda(Api::cuda, cuda_capabilities(90), "sm90", recordings);
  Features all = reached(load_profile("exact").capabilities, "exact");
  all.insert(vulkan.offered.begin(), vulkan.offered.end());
  all.insert(cuda.offered.begin(), cuda.offered.end());

  // The features of a group share a row where their cells agree.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> rows;
  for (const std::string& feature : all) {
    const std::size_t colon = feature.find(':');
    const bool ran = vulkan.ran_natively(feature) || cuda.ran_natively(feature);
    const std::string cells = fmt::format("native | {} | {} | {}", vulkan.cell(feature),
                                          cuda.cell(feature), ran ? "yes" : "**never**");
    rows[{feature.substr(0, colon), cells}].push_back(feature.substr(colon + 1));
  }
  std::string page(introduction);
  for (const auto& [key, features] : rows) {
    page += fmt::format("| `{}` | {} | {} |\n", key.first, fmt::join(features, ", "), key.second);
  }
  return page;
}

TEST(Docs, TheSupportTableIsCurrent) {
  std::vector<CaseFile> recordings;
  for (const auto& path : case_paths(COOPREF_HOPPER_DIR)) recordings.push_back(load_case(path));
  const std::string page = support_page(recordings),
                    path = COOPREF_DOCS_DIR "/reference/support.md";
  const char* update = std::getenv("COOPREF_UPDATE_DOCS");
  if (update && std::string_view(update) == "1") write_file(path, page);
  EXPECT_EQ(read_file(path), page) << "run COOPREF_UPDATE_DOCS=1 ./dev test -R docs";
}

}  // namespace
}  // namespace coopref
