// A case as source files that need no coopref.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct ReproducerFile {
  std::string name, contents;
};

/// For Vulkan, a shader as GLSL and as SPIR-V, and a host; for CUDA, one file. The last file says
/// at its top how to build it. The program exits with 1 if the device's outputs are wrong.
std::vector<ReproducerFile> make_reproducer(const CaseFile& file,
                                            const std::optional<Profile>& profile, Api api);

/// Builds and runs it on the first device.
std::string reproducer_command(Api api);

}  // namespace coopref
