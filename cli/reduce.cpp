#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "conformance/reduction/case_files.h"
#include "emulator/program/listing.h"

namespace coopref::cli {
namespace {

struct ReduceFlags {
  std::string path, out, time = "10m";
  std::optional<std::string> device, test;
  DeviceArguments device_arguments;
};

CaseFile reduce_on_device(const ReduceFlags& arguments, const CaseFile& file,
                          Device::Seconds budget, const KeepStep& save) {
  Target target(arguments.device_arguments.for_device(*arguments.device));
  fmt::print(stderr, "{}\n", target.description());
  if (auto reduced = reduce_on_target(file, target, budget, save)) return std::move(*reduced);
  throw InvalidInput(
      fmt::format("{}: it passes on this device, so there is nothing to reduce", arguments.path));
}

ExitCode reduce(const ReduceFlags& arguments) {
  if (arguments.device.has_value() == arguments.test.has_value())
    throw InvalidInput("give either --device or --test");
  if (!arguments.device) arguments.device_arguments.refuse_running_flags();
  CaseFile file = load_case(arguments.path);
  const Device::Seconds budget = parse_duration(arguments.time, "--time");
  require_file(arguments.out, "--out");
  const auto save = [&](const CaseFile& smaller) {
    std::filesystem::create_directories(std::filesystem::absolute(arguments.out).parent_path());
    save_case(arguments.out, smaller);
  };
  file = arguments.device
             ? reduce_on_device(arguments, file, budget, save)
             : reduce_by_test(file, *arguments.test, arguments.device_arguments.profile_for(file),
                              budget, save);
  save(file);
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
