// A user's compiler, whose failures must be told from those of coopref and of the machine.
#pragma once

#include <functional>

#include "device_runners/runner.h"
#include "device_runners/user_command.h"
#include "emulator/support/temporary_folder.h"

namespace coopref {

class OutsideCompiler {
 public:
  struct File {
    std::string_view placeholder, name;
  };

  /// The command must name one of the two inputs, and its output as {out}. It may name
  /// {passes}, a file of flags for spirv-opt's -Oconfig.
  OutsideCompiler(const std::string& text, File source, File module, std::string_view output_name);

  /// Adds what tells this compiler from others.
  void describe(DeviceInfo& info) const;

  bool reads_source() const { return command_.names(source_placeholder_); }

  /// Gives `load` the path of the output. What that throws is the compiler's failure too.
  void compile(const std::string& source, const std::string& module,
               const std::function<void(const std::string&)>& load,
               const std::string& passes = "") const;

 private:
  std::string text_;
  std::string_view source_placeholder_, source_name_, module_name_, output_name_;
  UserCommand command_;
  TemporaryFolder folder_;
};

}  // namespace coopref
