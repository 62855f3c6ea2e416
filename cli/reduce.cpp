#include <algorithm>

#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "conformance/reduction/reducer.h"
#include "device_runners/user_command.h"
#include "device_runners/vulkan/float_controls.h"
#include "emulator/program/listing.h"
#include "emulator/support/files.h"
#include "emulator/support/temporary_folder.h"

namespace coopref::cli {
namespace {

struct ReduceFlags {
  std::string path, out, time = "10m";
  std::optional<std::string> device, test;
  DeviceArguments device_arguments;
};

void reduce_on_device(const ReduceFlags& arguments, Device::Seconds budget, CaseFile& file) {
  Target target(arguments.device_arguments.for_device(*arguments.device));
  fmt::print(stderr, "{}\n", target.description());
  const Judgement judgement = target.judge(file.test);
  if (judgement.verdict == Verdict::unsupported) throw Unsupported(judgement.detail);
  if (judgement.verdict == Verdict::pass) {
    throw InvalidInput(
        fmt::format("{}: it passes on this device, so there is nothing to reduce", arguments.path));
  }
  Reducer reducer({target.info().capabilities, target.profile(),
                   [&](const Case& test) { return target.judge(test); }},
                  file.test, judgement, budget);
  reducer.reduce(Depth::features);
  const std::string group = reducer.is_minimal() ? reducer.group() : "";
  reducer.reduce(Depth::values);
  file.test = reducer.test();
  file.result = target.record(file.test, reducer.judgement());
  file.result->group = group;
}

/// Writes the forms of the case that the command names, and runs it.
UserCommand::Result run_test(const UserCommand& command, CaseFile file) {
  const TemporaryFolder folder;
  const std::vector paths{folder.file("case.json"), folder.file("case.comp"),
                          folder.file("case.spv"), folder.file("case.cu")};
  save_case(paths[0], {file.test});
  file.test.program.toolchain.language = Language::glsl;
  if (command.names("{glsl}")) write_file(paths[1], lower(file, Api::vulkan).source);
  if (command.names("{spirv}"))
    write_file(paths[2], vulkan::spv_file_of(lower(file, Api::vulkan).source));
  if (command.names("{cuda}")) write_file(paths[3], lower(file, Api::cuda).source);
  return command.run(paths);
}

void reduce_by_test(const ReduceFlags& arguments, Device::Seconds budget, CaseFile& file) {
  const std::vector<std::string_view> forms = {"{case}", "{glsl}", "{spirv}", "{cuda}"};
  const UserCommand command(*arguments.test, forms);
  if (std::ranges::none_of(forms, [&](auto form) { return command.names(form); }))
    throw InvalidInput(
        fmt::format("--test must name the case as one of {}", fmt::join(forms, ", ")));
  if (const auto [status, said] = run_test(command, file); status != 0) {
    throw InvalidInput(fmt::format(
        "--test must exit with 0 on the case as it is, but its status is {}: {}", status, said));
  }
  const std::optional<Profile> profile = arguments.device_arguments.profile_for(file);
  const Judgement interesting{.verdict = Verdict::violation};
  const auto judge = [&](const Case& test) {
    try {
      return run_test(command, {test, "", "", file.result}).status == 0 ? interesting : Judgement{};
    } catch (const Unsupported&) {
      return Judgement{};  // the language has no way to write this candidate
    }
  };
  Reducer reducer({profile->capabilities, profile, judge}, file.test, interesting, budget);
  reducer.reduce(Depth::features);
  reducer.reduce(Depth::values);
  file.test = reducer.test();
  file.result.reset();
}

ExitCode reduce(const ReduceFlags& arguments) {
  if (arguments.device.has_value() == arguments.test.has_value())
    throw InvalidInput("give either --device or --test");
  if (!arguments.device) arguments.device_arguments.refuse_running_flags();
  CaseFile file = load_case(arguments.path);
  const Device::Seconds budget = parse_duration(arguments.time, "--time");
  require_file(arguments.out, "--out");
  (arguments.device ? reduce_on_device : reduce_by_test)(arguments, budget, file);
  if (!file.origin.ends_with("reduced"))
    file.origin += file.origin.empty() ? "reduced" : ", reduced";
  std::filesystem::create_directories(std::filesystem::absolute(arguments.out).parent_path());
  save_case(arguments.out, file);
  fmt::print("{}", listing(file.test));
  if (file.result) fmt::print("{}: {}\n", file.result->verdict, file.result->detail);
  return ExitCode::success;
}

}  // namespace

void add_reduce(Command command) {
  auto& arguments = command.run(reduce);
  command.required("CASE", arguments.path, "A case file");
  command.option("--device", arguments.device, "The device on which it fails");
  command.option("--test", arguments.test,
                 "Instead, a shell command that exits with 0 while {case}, {glsl}, {spirv} or "
                 "{cuda} shows the fault");
  command.required("-o,--out", arguments.out, "The file for the smaller case");
  command.option("--time", arguments.time, "The time to spend");
  arguments.device_arguments.declare(command);
}

}  // namespace coopref::cli
