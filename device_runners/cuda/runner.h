#pragma once

#include "device_runners/runner.h"

namespace coopref {

std::unique_ptr<Runner> open_cuda(std::uint32_t index);

}  // namespace coopref
