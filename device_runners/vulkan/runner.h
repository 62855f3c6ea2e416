#pragma once

#include "device_runners/runner.h"

namespace coopref {

std::unique_ptr<Runner> open_vulkan(std::uint32_t index, bool validate, bool robust);

}  // namespace coopref
