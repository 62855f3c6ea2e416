#pragma once

#include <nanobind/nanobind.h>

namespace coopref {

/// What coopref.DeviceUnderTest needs.
void bind_devices(nanobind::module_& module);

}  // namespace coopref
