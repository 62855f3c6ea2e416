// What the commands share. Each is one file with one `add_*` function.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace coopref::cli {

enum class ExitCode : int {
  success = 0,
  difference = 1,
  bad_input = 2,
  undefined_behavior = 3,
  unsupported = 4,
  failure = 5,
};

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, to one file.
class Command {
 public:
  Command(CLI::App& parent, const std::string& name, const std::string& summary, ExitCode& code);

  /// An option such as "-o,--out", or a positional argument such as "FILE". `T` is a string, a
  /// number, an optional of these, or a vector of strings.
  template <class T>
  void option(const std::string& name, T& value, const std::string& help, bool required = false);
  template <class T>
  void required(const std::string& name, T& value, const std::string& help) {
    option(name, value, help, true);
  }
  void flag(const std::string& name, bool& value, const std::string& help);

  /// Storage for the arguments, which lives as long as the command.
  template <class Arguments>
  Arguments& run(ExitCode (*action)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    on_run([action, arguments] { return action(*arguments); });
    return *arguments;
  }

 private:
  void on_run(std::function<ExitCode()> action);

  CLI::App* app_;
  ExitCode* code_;
};

void add_devices(Command command);
void add_emulate(Command command, std::vector<std::string> after_dashes);
void add_explain(Command command);
void add_exec(Command command);
void add_export(Command command);
void add_fuzz(Command command);
void add_gemm(Command command);
void add_layout(Command command);
void add_merge(Command command);
void add_probe(Command command);
void add_profiles(Command command);
void add_reduce(Command command);
void add_report(Command command);
void add_run(Command command);
void add_show(Command command);
void add_suite(Command command);
void add_worker(Command command);

}  // namespace coopref::cli
