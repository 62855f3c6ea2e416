// The hidden command that a Device starts.
#include "device_runners/worker.h"

#include "cli/command.h"

namespace coopref::cli {
namespace {

struct WorkerFlags {
  std::string device;
  RunnerOptions options;
};

ExitCode worker(const WorkerFlags& arguments) {
  serve([&] {
    RunnerOptions options = arguments.options;
    options.device = parse_device_id(arguments.device);
    try {
      return open_runner(options);
    } catch (const Unsupported& reason) {
      throw Unsupported(fmt::format("no device {}: {}", options.device, reason.what()));
    }
  });
}

}  // namespace

void add_worker(Command command) {
  auto& arguments = command.run(worker);
  command.required("DEVICE", arguments.device, "");
  command.option("--profile", arguments.options.profile, "");
  command.option("--compiler", arguments.options.compiler, "");
  command.flag("--validate", arguments.options.validate, "");
  command.flag("--robust", arguments.options.robust, "");
}

}  // namespace coopref::cli
