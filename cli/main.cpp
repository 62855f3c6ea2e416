#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <set>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/batch.h"
#include "cli/command.h"
#include "cli/output_paths.h"
#include "cli/value_checks.h"
#include "coopref/error.h"
#include "drivers/common/capture.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

using Texts = std::vector<std::string>;

/// Refuses a file to write that another argument names too.
void protect_inputs(const CLI::App& command) {
  std::vector<std::string> inputs, outputs;
  for (const CLI::Option* option : command.get_options()) {
    const auto is = [&](const auto&... names) { return (option->check_lname(names) || ...); };
    const bool keyed = is("bind", "buffer", "save", "save-device");
    auto& files = is("out", "junit", "svg", "report", "save", "save-device") ? outputs : inputs;
    for (const std::string& text : option->results())
      files.push_back(keyed ? text.substr(text.find('=') + 1) : text);
  }
  std::set<std::filesystem::path> written;
  for (const std::string& output : outputs) {
    for (const std::string& input : inputs) require_distinct(output, input);
    if (!output.starts_with("/dev/") &&
        !written.insert(std::filesystem::absolute(output).lexically_normal()).second)
      throw InvalidInput(fmt::format("{}: it is named for two outputs", output));
  }
}

}  // namespace

Command::Command(CLI::App& parent, const std::string& name, const std::string& summary,
                 ExitCode& code)
    : app_(parent.add_subcommand(name, summary)), code_(&code) {
  if (summary.empty()) app_->group("");  // hidden
}

template <class T>
void Command::option(const std::string& name, T& value, const std::string& help, bool required) {
  CLI::Option* added = app_->add_option(name, value, help)->required(required);
  if constexpr (std::is_constructible_v<T, std::uint32_t> && !std::is_same_v<T, Texts> &&
                !std::is_same_v<T, std::optional<double>>) {
    added->transform(CLI::Validator(to_decimal, ""));
  } else {
    added->check(name.starts_with('-') ? check_flag_value : check_not_empty);
  }
  if constexpr (std::is_same_v<T, Texts>) {
    // One value for each use of the flag, so that it does not swallow the files after it.
    if (name.starts_with('-')) added->allow_extra_args(false);
  } else if (!required) {
    added->capture_default_str();
  }
}

using Text = const std::string&;
template void Command::option(Text, std::string&, Text, bool);
template void Command::option(Text, std::uint32_t&, Text, bool);
template void Command::option(Text, std::uint64_t&, Text, bool);
template void Command::option(Text, std::optional<std::string>&, Text, bool);
template void Command::option(Text, std::optional<std::uint32_t>&, Text, bool);
template void Command::option(Text, std::optional<std::uint64_t>&, Text, bool);
template void Command::option(Text, std::optional<double>&, Text, bool);
template void Command::option(Text, Texts&, Text, bool);

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void Command::on_run(std::function<ExitCode()> action) {
  app_->callback([app = app_, code = code_, action = std::move(action)] {
    protect_inputs(*app);
    *code = action();
  });
}

namespace {

/// Takes the command to emulate from the end. CLI11 would interpret its words.
Texts take_emulated_command(Texts& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || words.front() != "emulate") return {};
  Texts command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

/// For `exec`, a folder that `emulate --capture` has saved stands for the arguments in it.
void expand_capture(Texts& words) {
  if (words.empty() || words.front() != "exec") return;
  const auto folder = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return !word.empty() && drivers::SavedCapture::is_in(word);
  });
  if (folder == words.end()) return;
  const drivers::SavedCapture capture(*folder);
  words.insert(words.erase(folder), capture.arguments.begin(), capture.arguments.end());
  if (std::ranges::none_of(words, [](const auto& word) { return word.starts_with("--profile"); }))
    words.insert(words.begin() + 1, {"--profile", capture.profile});
}

ExitCode dispatch(Texts words) {
  expand_capture(words);
  CLI::App app(
      "Computes what a cooperative-matrix program must give, to the bit, and finds where "
      "a device does otherwise.",
      "coopref");
  app.set_version_flag("--version", "coopref " COOPREF_VERSION);
  app.require_subcommand(0, 1);
  ExitCode code = ExitCode::success;
  add_emulate({app, "emulate", "Run a program on an emulated GPU, and name its mistakes", code},
              take_emulated_command(words));
  add_fuzz({app, "fuzz", "Run random programs on devices, and compare with the emulator", code});
  add_suite({app, "suite", "Run the conformance suite on a device", code});
  add_merge({app, "merge", "Gather the shards of a campaign", code});
  add_report({app, "report", "Write a campaign's results as one HTML page", code});
  add_run({app, "run", "Run saved cases on the emulator, or compare a device with it", code});
  add_reduce({app, "reduce", "Shrink a case that fails on a device", code});
  add_export(
      {app, "export", "Write a case as a report, and a program that needs no coopref", code});
  add_show({app, "show", "Print a case as a listing, as GLSL or as CUDA", code});
  add_gemm({app, "gemm", "Multiply matrices with a device's bits", code});
  add_explain({app, "explain", "Find the profile and order that give a product's bits", code});
  add_exec({app, "exec", "Run a SPIR-V or GLSL shader on the CPU, and check it", code});
  add_layout({app, "layout", "Show which invocation holds which element of a matrix", code});
  add_probe({app, "probe", "Measure how a device sums, and write its profile", code});
  add_devices({app, "devices", "List the devices on this machine, or show one", code});
  add_worker({app, "worker", "", code});
  add_profiles({app, "profiles", "List the device profiles, or show one", code});
  // CLI11 would take the next word for the value.
  for (const std::string_view word : words) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      throw InvalidInput(fmt::format("{}: it is empty", word.substr(0, word.size() - 1)));
  }
  try {
    app.parse(Texts(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::success;
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(fmt::format("{} (see --help)", error.what()));
  } catch (const std::filesystem::filesystem_error& error) {
    if (error.path1().empty()) throw;
    throw_file_error(error.path1(), error.code().value());
  }
  if (app.get_subcommands().empty()) throw InvalidInput("name a command (see --help)");
  return code;
}

}  // namespace
}  // namespace coopref::cli

int main(int argc, char** argv) {
  using coopref::cli::ExitCode;
  // A write past `ulimit -f` then fails as on a full disk. Children would inherit SIG_IGN.
  std::signal(SIGXFSZ, [](int) {});
  try {
    const ExitCode code = coopref::cli::dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0)
      throw coopref::Error(fmt::format("standard output: {}", std::strerror(errno)));
    return static_cast<int>(code);
  } catch (const std::exception&) {
    return static_cast<int>(coopref::cli::print_error());
  }
}
