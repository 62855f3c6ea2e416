#include "cli/device_arguments.h"
#include "emulator/program/listing.h"

namespace coopref::cli {
namespace {

struct Arguments {
  std::string path, device, out, time = "10m";
  DeviceArguments device_arguments;
};

ExitCode reduce(const Arguments& arguments) {
  CaseFile file = load_case(arguments.path);
  const Device::Seconds budget = parse_duration(arguments.time, "--time");
  Target target(arguments.device_arguments.for_device(arguments.device));
  fmt::print(stderr, "{}\n", target.description());
  Judgement judgement = target.judge(file.test);
  if (judgement.verdict == Verdict::unsupported) throw Unsupported(judgement.detail);
  if (judgement.verdict == Verdict::pass) {
    throw InvalidInput(
        fmt::format("{}: it passes on this device, so there is nothing to reduce", arguments.path));
  }
  std::tie(file.test, judgement) = target.reduce(file.test, judgement, budget);
  if (!file.origin.ends_with("reduced"))
    file.origin += file.origin.empty() ? "reduced" : ", reduced";
  file.result = target.record(file.test, judgement);
  save_case(arguments.out, file);
  fmt::print("{}{}: {}\n", listing(file.test), judgement.verdict, judgement.detail);
  return ExitCode::success;
}

}  // namespace

void add_reduce(Command command) {
  auto& arguments = command.run(reduce);
  command.required("CASE", arguments.path, "A case file");
  command.required("--device", arguments.device, "The device on which it fails");
  command.required("-o,--out", arguments.out, "The file for the smaller case");
  command.option("--time", arguments.time, "The time to spend");
  arguments.device_arguments.declare(command);
}

}  // namespace coopref::cli
