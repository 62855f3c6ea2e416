#pragma once

#include "device_runners/device.h"
#include "emulator/matrix/fragment.h"

namespace coopref {

/// Measures which invocation holds which element, by loading each element's number.
LaneLayout read_lane_layout(Device& device, const MatrixType& type, const Launch& launch);

}  // namespace coopref
