#pragma once

#include <nanobind/nanobind.h>

namespace coopref {

/// What coopref.triton needs: PTX kernels that run on the caller's memory, and tensor maps.
void bind_ptx_kernels(nanobind::module_& module);

}  // namespace coopref
