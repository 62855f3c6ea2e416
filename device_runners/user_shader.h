// A user's shader: read without risk to this process, and run on a Vulkan device.
#pragma once

#include "device_runners/device.h"
#include "emulator/spirv/executable.h"

namespace coopref {

/// As load_shader and Module, but glslang and SPIRV-Tools, which some files crash, run in child
/// processes. See in_child_process for who may call it.
std::unique_ptr<spirv::Module> load_module_apart(const std::filesystem::path& path,
                                                 const std::vector<std::string>& defines,
                                                 const std::vector<std::string>& include_folders,
                                                 spirv::Module::Validation validation);

/// As vulkan::spv_file_of, in the same way, for the GLSL of a user's case.
std::string spv_file_apart(const std::string& glsl);

/// Throws Unsupported, or gives that status, for what the device lacks. It never reaches the
/// driver.
Outcome run_on_device(Device& device, const spirv::Executable& executable);

/// Of a crash or a timeout: its phase and message, and on further lines its backtrace.
std::string describe_death(const Outcome& outcome);

}  // namespace coopref
