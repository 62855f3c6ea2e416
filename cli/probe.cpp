#include "conformance/probe.h"

#include <nlohmann/json.hpp>

#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

struct ProbeFlags {
  std::string device;
  DeviceArguments device_arguments;
  std::optional<std::string> out;
  std::uint64_t seed = 1;
  bool json = false;
};

ExitCode run_probe(const ProbeFlags& arguments) {
  if (arguments.out) require_file_in_folder(*arguments.out, "--out");
  Device device = open_device(arguments.device_arguments.for_device(arguments.device));

  Json results = Json::array();
  bool all_fit = true;
  const Json profile = probe(device, arguments.seed, [&](const ProbeFinding& finding) {
    all_fit &= finding.status != ProbeFinding::Status::no_fit;
    results.push_back({{"subject", finding.subject},
                       {"status", name_of(finding.status)},
                       {"detail", finding.detail}});
    fmt::print(arguments.json ? stderr : stdout, "{:11}  {}: {}\n", finding.status, finding.subject,
               finding.detail);
    std::fflush(stdout);
  });
  if (arguments.json) fmt::print("{}", pretty_json({{"results", results}, {"profile", profile}}));
  if (profile["forms"].empty() && all_fit) throw Unsupported("the device ran no multiply-add");
  if (arguments.out) write_file(*arguments.out, pretty_json(profile));
  return all_fit ? ExitCode::success : ExitCode::difference;
}

}  // namespace

void add_probe(Command command) {
  auto& arguments = command.run(run_probe);
  command.required("--device", arguments.device, "emulator, spirv, ptx, vulkan[:N] or cuda[:N]");
  command.option("-o,--out", arguments.out, "Write the profile to this file");
  command.option("--seed", arguments.seed, "Of the inputs");
  command.option("--profile", arguments.device_arguments.profile,
                 "For --device emulator: the device to act as");
  arguments.device_arguments.declare_running(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
