#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/output_paths.h"
#include "conformance/markup.h"
#include "drivers/common/emulation.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

struct EmulateFlags {
  drivers::Settings settings;
  std::optional<std::string> report;
  std::vector<std::string> command, misplaced;
  bool no_checks = false, print_env = false;
};

void check_flags(const EmulateFlags& arguments) {
  const drivers::Settings& settings = arguments.settings;
  if (!arguments.misplaced.empty())
    throw InvalidInput(fmt::format("put -- before the command {:?}", arguments.misplaced.front()));
  if (arguments.print_env != arguments.command.empty())
    throw InvalidInput("give either a command after --, or --print-env");
  if (arguments.print_env && arguments.report) throw InvalidInput("--report needs a command");
  if (settings.capture.empty() && !settings.captured.empty())
    throw InvalidInput("--capture-kernel needs --capture");
  if (arguments.report) require_file_in_folder(*arguments.report, "--report");
  if (!settings.capture.empty()) require_folder(settings.capture, "--capture");
}

ExitCode emulate(const EmulateFlags& arguments) {
  check_flags(arguments);
  drivers::Settings settings = arguments.settings;
  settings.checks = !arguments.no_checks;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (arguments.print_env) {
    for (const auto& [name, value] : drivers::environment_for(settings, prefix)) {
      // An empty one undoes an earlier --print-env.
      if (!value.empty() || std::getenv(name.c_str()))
        fmt::print("{}={}\n", name, value.empty() ? "" : shell_word(value));
    }
    return ExitCode::success;
  }
  const drivers::Emulation emulation(settings, prefix, arguments.command);
  if (arguments.report) write_file(*arguments.report, pretty_json(emulation.to_json()));
  return static_cast<ExitCode>(emulation.exit_code);
}

}  // namespace

void add_emulate(Command command, std::vector<std::string> after_dashes) {
  auto& arguments = command.run(emulate);
  drivers::Settings& settings = arguments.settings;
  arguments.command = std::move(after_dashes);
  command.option("COMMAND", arguments.misplaced, "After --: a program and its arguments");
  command.required("--profile", settings.profile, "The GPU to be, such as sm90-vulkan or sm90");
  command.option("--allow", settings.allowed, "RULE or RULE@PLACE: accept such a finding");
  command.option("--suppressions", settings.suppressions,
                 "A file of findings to accept: lines of RULE KERNEL [PLACE]");
  command.flag("--no-checks", arguments.no_checks, "Run faster, without looking for breaches");
  command.flag("--strict", settings.strict, "Let a warning fail as a breach does");
  command.option("--report", arguments.report, "Also write the findings to this JSON file");
  command.option("--capture", settings.capture,
                 "Save each dispatch with a breach in this folder, for `coopref exec`");
  command.option("--capture-kernel", settings.captured,
                 "A pattern: also save every dispatch of these kernels");
  command.option("--threads", settings.threads, "For each dispatch; 0 for all cores");
  command.flag("--print-env", arguments.print_env,
               "Run nothing, and print the variables that give a program this GPU");
}

}  // namespace coopref::cli
