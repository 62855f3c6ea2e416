#include "conformance/reduction/case_files.h"

#include <algorithm>

#include "conformance/reduction/reducer.h"
#include "device_runners/user_command.h"
#include "device_runners/user_shader.h"
#include "emulator/support/child_process.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {
namespace {

/// Writes the forms of the case that the command names, and runs it.
UserCommand::Result run_test(const UserCommand& command, CaseFile file) {
  const TemporaryFolder folder;
  const std::vector paths{folder.file("case.json"), folder.file("case.comp"),
                          folder.file("case.spv"), folder.file("case.cu")};
  save_case(paths[0], {file.test});
  file.test.program.toolchain.language = Language::glsl;
  if (command.names("{glsl}")) write_file(paths[1], lower(file, Api::vulkan).source);
  if (command.names("{spirv}"))
    write_file(paths[2], spv_file_apart(lower(file, Api::vulkan).source));
  if (command.names("{cuda}")) write_file(paths[3], lower(file, Api::cuda).source);
  return command.run(paths);
}

CaseFile with_reduced(CaseFile file, const Reducer& reducer, std::optional<RecordedResult> result) {
  file.test = reducer.test();
  file.result = std::move(result);
  if (!file.origin.ends_with("reduced"))
    file.origin += file.origin.empty() ? "reduced" : ", reduced";
  return file;
}

}  // namespace

std::optional<CaseFile> reduce_on_target(CaseFile file, Target& target, Device::Seconds budget,
                                         const KeepStep& keep) {
  const Judgement judgement = target.judge(file.test);
  if (judgement.verdict == Verdict::unsupported) throw Unsupported(judgement.detail);
  if (judgement.verdict == Verdict::pass) return std::nullopt;
  const auto so_far = [&](const Reducer& now) {
    return with_reduced(file, now, target.record(now.test(), now.judgement()));
  };
  Reducer reducer({.listed = target.info().capabilities,
                   .profile = target.profile(),
                   .judge = [&](const Case& test) { return target.judge(test); },
                   .on_step = [&](const Reducer& now) { keep(so_far(now)); }},
                  file.test, judgement, budget);
  reducer.reduce(Depth::features);
  const std::string group = reducer.is_minimal() ? reducer.group() : "";
  reducer.reduce(Depth::values);
  file = so_far(reducer);
  file.result->group = group;
  return file;
}

CaseFile reduce_by_test(CaseFile file, const std::string& test_command, const Profile& profile,
                        Device::Seconds budget, const KeepStep& keep) {
  const std::vector<std::string_view> forms = {"{case}", "{glsl}", "{spirv}", "{cuda}"};
  const UserCommand command(test_command, forms);
  if (std::ranges::none_of(forms, [&](auto form) { return command.names(form); }))
    throw InvalidInput(
        fmt::format("--test must name the case as one of {}", fmt::join(forms, ", ")));
  if (const auto [status, said] = run_test(command, file); status != 0) {
    throw InvalidInput(fmt::format(
        "--test must exit with 0 on the case as it is, but its status is {}: {}", status, said));
  }
  const std::optional<Profile> defining = profile;
  const Judgement interesting{.verdict = Verdict::violation};
  const auto judge = [&](const Case& test) {
    try {
      return run_test(command, {test, "", "", file.result}).status == 0 ? interesting : Judgement{};
    } catch (const Unsupported&) {
      return Judgement{};  // the language has no way to write this candidate
    } catch (const ToolCrash&) {
      return Judgement{};
    }
  };
  const auto keep_step = [&](const Reducer& now) { keep(with_reduced(file, now, {})); };
  Reducer reducer({profile.capabilities, defining, judge, {}, keep_step}, file.test, interesting,
                  budget);
  reducer.reduce(Depth::features);
  reducer.reduce(Depth::values);
  return with_reduced(file, reducer, {});
}

}  // namespace coopref
