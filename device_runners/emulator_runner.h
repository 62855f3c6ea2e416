// The emulator as one device among the others.
#pragma once

#include "device_runners/runner.h"

namespace coopref {

std::unique_ptr<Runner> open_emulator(const std::string& profile);

Kernel lower_to_emulator(const Case& test);

}  // namespace coopref
