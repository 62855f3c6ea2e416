#include "drivers/common/emulation.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "drivers/common/capture.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref::drivers {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Emulate : public testing::Test {
 protected:
  Emulate() {
    std::filesystem::create_directories(prefix.file("lib/coopref/cuda"));
    setenv("REPORTER", REPORTER, 1);
  }

  Emulation run(const std::string& script, Settings settings = {}) const {
    settings.profile = "sm90";
    return {settings, prefix.path(), std::vector<std::string>{"sh", "-c", script}};
  }
  int code_of(const std::string& words, const Settings& settings = {}) const {
    return run("\"$REPORTER\" " + words, settings).exit_code;
  }

  TemporaryFolder prefix;
};

TEST_F(Emulate, TheFirstExitCodeThatAppliesIsTaken) {
  EXPECT_EQ(code_of("unsupported breach 7"), 3);
  EXPECT_EQ(code_of("unsupported 7"), 4);
  EXPECT_EQ(code_of("7"), 7);
  EXPECT_EQ(code_of(""), 4);
  EXPECT_EQ(code_of("", {.allowed = {"no-dispatch"}}), 0);
  EXPECT_EQ(code_of("clean"), 0);
  EXPECT_EQ(code_of("fatal"), 3);
  EXPECT_EQ(run("kill -9 $$").exit_code, 137);
}

TEST_F(Emulate, AWarningFailsOnlyWhenStrict) {
  EXPECT_EQ(code_of("warning"), 0);
  EXPECT_EQ(code_of("warning", {.strict = true}), 3);
  EXPECT_EQ(code_of("warning", {.allowed = {"same-value-race@a.cu:20"}, .strict = true}), 0);
}

TEST_F(Emulate, AFindingIsToldOnceForAllProcessesAndOutlivesThem) {
  const Emulation emulation =
      run(R"(for i in 1 2 3 4; do "$REPORTER" clean breach breach killed & done; wait)");
  EXPECT_EQ(emulation.to_json(), Json::parse(R"({
    "profile": "sm90", "exit_code": 3, "command_exit_code": 0, "dispatches": 12,
    "findings": [{"severity": "breach", "rule": "data-race", "kernel": "my kernel",
                  "place": "/src/a.cu:12", "message": "both write", "dispatch": 2, "capture": "",
                  "suppression": "data-race my?kernel a.cu:12"}]})"));
}

TEST_F(Emulate, FilesAreFoundFromAnotherFolder) {
  std::filesystem::current_path(prefix.path());
  write_file("known.supp", "data-race my?kernel a.cu:12\n");
  EXPECT_EQ(run(R"(cd / && "$REPORTER" breach)", {.suppressions = "known.supp"}).exit_code, 0);
  std::filesystem::current_path("/");
}

TEST_F(Emulate, CapturesDispatchesWithANewBreachAndThoseNamed) {
  Settings settings{.capture = prefix.file("saved")};
  const auto count = [&] {
    return std::ranges::distance(std::filesystem::directory_iterator(settings.capture));
  };
  const Emulation emulation = run(R"("$REPORTER" clean breach breach warning)", settings);
  EXPECT_EQ(count(), 1);
  const std::string folder = emulation.findings.at(0).capture;
  EXPECT_EQ(folder, prefix.file("saved/2-my_kernel"));
  const SavedCapture saved(folder);
  EXPECT_EQ(saved.profile, "sm90");
  EXPECT_THAT(saved.arguments, ElementsAre("--bind", "0=" + folder + "/a.bin"));
  EXPECT_EQ(read_file(folder + "/a.bin"), "\1\2");

  settings.captured = {"my*"};
  code_of("clean clean", settings);
  EXPECT_EQ(count(), 3);
}

TEST_F(Emulate, WithItsVariablesAloneAProcessSetsItsOwnExitCode) {
  const auto code = [&](const std::string& words) {
    std::string command = "env";
    for (const auto& [name, value] : environment_for({.profile = "sm90"}, prefix.path()))
      command += fmt::format(" {}='{}'", name, value);
    const std::string log = prefix.file("log");
    return run(fmt::format(R"({} "$REPORTER" {} 2>{})", command, words, log)).command_code;
  };
  EXPECT_EQ(code("warning 7"), 7);
  EXPECT_EQ(code("unsupported"), 4);
  EXPECT_EQ(code("breach 7"), 3);
  EXPECT_THAT(read_file(prefix.file("log")), HasSubstr("breach: data-race: both write\n"));
}

TEST_F(Emulate, RefusesACommandThatCannotStart) {
  const std::string command[] = {"no such program"};
  EXPECT_THROW(Emulation({.profile = "sm90"}, prefix.path(), command), InvalidInput);
}

}  // namespace
}  // namespace coopref::drivers
