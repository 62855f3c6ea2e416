// `coopref exec --device`: the same module and data on a Vulkan device, and how the results differ.
#pragma once

#include "cli/exec_buffers.h"
#include "device_runners/device.h"
#include "emulator/spirv/executable.h"

namespace coopref::cli {

/// Throws Unsupported, or gives that status, for what the device lacks. It never reaches the
/// driver.
Outcome run_on_device(Device& device, const spirv::Executable& executable);

struct Difference {
  std::size_t buffer;
  std::size_t count = 0, total = 0;  // of elements
  std::size_t first = 0;
  Bits expected = 0, got = 0;  // of the first
  double largest = 0;          // infinite where only one side is a NaN
};

/// One for each buffer that differs. Any NaN equals any other, and addresses are not compared.
/// The executable is null for PTX, whose buffers are given no addresses.
std::vector<Difference> compare(const spirv::Executable* executable, const ExecBuffers& buffers,
                                const Buffers& expected, const Buffers& got);

}  // namespace coopref::cli
