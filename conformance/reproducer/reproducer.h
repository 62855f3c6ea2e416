// A case as source files that need no coopref.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct ReproducerFile {
  std::string name, contents;
};

/// For Vulkan, a shader and a host; for CUDA, one file, or of a case in Slang only the shader. The
/// last file says at its top how to build it. The program exits with 1 if the device's outputs are
/// wrong.
std::vector<ReproducerFile> make_reproducer(const CaseFile& file,
                                            const std::optional<Profile>& profile, Api api);

/// Builds and runs it on the first device.
std::string reproducer_command(const Case& test, Api api);

}  // namespace coopref
