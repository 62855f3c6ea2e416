// Initialization, versions, errors and the device.
#include "drivers/cuda/gpu.h"

using namespace coopref::cuda;

namespace {

CUresult ask_device(CUdevice device, const Action& action) {
  return device == 0 ? query(action) : CUDA_ERROR_INVALID_DEVICE;
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return query([&](Gpu&) { require(flags == 0); });
}

CUresult cuDriverGetVersion(int* version) {
  if (!version) return CUDA_ERROR_INVALID_VALUE;
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  *name = error == CUDA_SUCCESS ? "CUDA_SUCCESS" : nullptr;
#define X(code) \
  if (error == (code)) *name = #code;
#include "errors.inc"
#undef X
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

CUresult cuDeviceGetCount(int* count) {
  return query([&](Gpu&) { out(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ask_device(ordinal, [&](Gpu&) { out(device) = 0; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    require(name && size > 0);
    name[gpu.device.name.copy(name, size - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    out(uuid) = {};
    fmt::format_to_n(uuid->bytes, sizeof *uuid, "coopref sm_{}", gpu.device.architecture());
  });
}

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    require(text && size > 0);
    std::snprintf(text, size, "%04X:%02X:%02X.0", gpu.device[CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID],
                  gpu.device[CU_DEVICE_ATTRIBUTE_PCI_BUS_ID],
                  gpu.device[CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID]);
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) { out(bytes) = gpu.device.memory; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) { out(value) = gpu.device[attribute]; });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    out(major) = gpu.device[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR];
    out(minor) = gpu.device[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR];
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    out(context) = gpu.primary_context;
    ++gpu.primary_users;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    require(gpu.primary_users > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--gpu.primary_users == 0) gpu.is_lost = false;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return ask_device(device, [&](Gpu& gpu) {
    gpu.heap.reset();
    gpu.is_lost = false;
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return ask_device(device, [&](Gpu& gpu) { gpu.contexts[gpu.primary_context].flags = flags; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return ask_device(device, [&](Gpu& gpu) {
    out(flags) = gpu.contexts[gpu.primary_context].flags;
    out(active) = gpu.primary_users > 0;
  });
}
