#include "device_runners/outside_compiler.h"

#include <algorithm>

#include "emulator/support/files.h"

namespace coopref {
namespace {

void on_the_machine(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    throw MachineFailure(error.what());
  }
}

}  // namespace

OutsideCompiler::OutsideCompiler(const std::string& text, File source, File module,
                                 std::string_view output_name)
    : text_(text),
      source_placeholder_(source.placeholder),
      source_name_(source.name),
      module_name_(module.name),
      output_name_(output_name),
      command_(text, {source.placeholder, module.placeholder, "{out}", "{passes}"}) {
  if (!command_.names("{out}") ||
      (!command_.names(source.placeholder) && !command_.names(module.placeholder))) {
    throw InvalidInput(
        fmt::format("--compiler must name its input as {} or {}, and its output as {{out}}",
                    module.placeholder, source.placeholder));
  }
  // Each kernel's files, and the compiler's own temporary ones, then go with the worker too.
  setenv("TMPDIR", folder_.path().c_str(), 1);
}

void OutsideCompiler::describe(DeviceInfo& info) const {
  info.name += fmt::format(" after {:?}", text_);
  info.compiler = text_;
  std::ranges::copy(command_.code_files(), std::back_inserter(info.files));
  info.scratch = folder_.path();
}

void OutsideCompiler::compile(const std::string& source, const std::string& module,
                              const std::function<void(const std::string&)>& load,
                              const std::string& passes) const {
  std::optional<TemporaryFolder> folder;
  on_the_machine([&] { folder.emplace(); });
  std::vector<std::string> paths;
  for (const std::string_view name :
       {source_name_, module_name_, output_name_, std::string_view("passes")})
    paths.push_back(folder->file(std::string(name)));
  on_the_machine([&] {
    write_file(paths[0], source);
    write_file(paths[1], module);
    if (command_.names("{passes}")) write_file(paths[3], passes);
  });
  const auto [status, output] = command_.run(paths);
  const std::string said = output.empty() ? "" : ":\n" + output;
  // 126 and 127 are the shell's, for a program that it cannot start.
  if (status == 126 || status == 127 || is_from_outside(signal_in(status)))
    throw MachineFailure(fmt::format("the compiler could not run, with status {}{}", status, said));
  try {
    if (status != 0) throw Error(fmt::format("the compiler exited with status {}", status));
    if (!std::filesystem::exists(paths[2])) throw Error("the compiler did not write {out}");
    load(paths[2]);
  } catch (const Unsupported&) {
    throw;
  } catch (const Error& error) {
    // A full disk is not the compiler's fault.
    on_the_machine([&] { write_file(folder->file("room"), module); });
    throw Error(error.what() + said);
  }
}

}  // namespace coopref
