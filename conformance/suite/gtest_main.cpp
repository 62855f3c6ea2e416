// The suite as a GoogleTest program. COOPREF_DEVICE names the device, and COOPREF_PROFILE its
// profile; with COOPREF_STRICT set, deviations fail too. COOPREF_SUITE_VERSION chooses the version.
#include <gtest/gtest.h>

#include "conformance/suite/suite.h"
#include "conformance/target.h"
#include "device_runners/worker.h"

namespace coopref {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? std::optional<std::string>(value) : std::nullopt;
}

std::uint32_t chosen_version() {
  const std::optional<std::string> text = variable("COOPREF_SUITE_VERSION");
  if (!text) return default_suite_version;
  for (std::uint32_t version = 1; version <= latest_suite_version; ++version) {
    if (text == std::to_string(version)) return version;
  }
  throw Unsupported(
      fmt::format("there is no suite {:?}; the latest is {}", *text, latest_suite_version));
}

class OnDevice : public testing::Test {
 public:
  OnDevice(Target& target, const SuiteTest& test) : target_(target), test_(test) {}

  void TestBody() override {
    const Judgement judgement = target_.judge(test_.build());
    if (judgement.verdict == Verdict::unsupported) GTEST_SKIP() << judgement.detail;
    if (fails(judgement.verdict, variable("COOPREF_STRICT").has_value()))
      FAIL() << name_of(judgement.verdict) << ": " << judgement.detail;
  }

 private:
  Target& target_;
  const SuiteTest& test_;
};

int run(int argc, char** argv) {
  const DeviceId id = parse_device_id(variable("COOPREF_DEVICE").value_or("vulkan"));
  const std::optional<std::string> profile = variable("COOPREF_PROFILE");
  RunnerOptions runner{id};
  if (profile && profile != "none") runner.profile = *profile;
  if (argc == 2 && std::string_view(argv[1]) == "worker")
    serve([&] { return open_runner(runner); });

  testing::InitGoogleTest(&argc, argv);
  Target target({{std::filesystem::read_symlink("/proc/self/exe"), "worker"}, profile});
  fmt::print(stderr, "{}\n", target.description());
  const std::vector<SuiteTest> tests = suite_for(target.info().capabilities, chosen_version());
  for (const SuiteTest& test : tests) {
    const std::size_t dot = test.name.find('.');
    testing::RegisterTest(test.name.substr(0, dot).c_str(), &test.name[dot + 1], nullptr, nullptr,
                          __FILE__, __LINE__,
                          [&]() -> testing::Test* { return new OnDevice(target, test); });
  }
  const int status = RUN_ALL_TESTS();
  if (status == 0 && !GTEST_FLAG_GET(list_tests) &&
      testing::UnitTest::GetInstance()->successful_test_count() == 0)
    throw Unsupported("no test ran");
  return status;
}

}  // namespace
}  // namespace coopref

int main(int argc, char** argv) {
  try {
    return coopref::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "coopref_suite: %s\n", error.what());
    return 1;
  }
}
