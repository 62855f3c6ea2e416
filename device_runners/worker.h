// The process in which a driver lives, so that its crashes and hangs cost one case.
#pragma once

#include <functional>

#include "device_runners/runner.h"

namespace coopref {

/// Opens a runner and serves a Device on standard input and output, until that one goes away.
[[noreturn]] void serve(const std::function<std::unique_ptr<Runner>()>& open);

}  // namespace coopref
