// Slang's own compiler, opened at run time.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "device_runners/runner.h"

namespace coopref {

/// What slangc needs beside the file, to compile a kernel as coopref does.
std::vector<std::string> slang_flags(Api api);

/// The library beside the `slangc` that COOPREF_SLANGC names, or else the one on the PATH or the
/// one that ./dev installs. Throws MachineFailure if there is none.
std::filesystem::path find_slang();

class SlangCompiler {
 public:
  SlangCompiler();
  ~SlangCompiler();

  /// The bytes of a SPIR-V module, or the text of CUDA C++. Throws Error with what Slang says.
  std::string compile(const std::string& source, Api api) const;

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace coopref
