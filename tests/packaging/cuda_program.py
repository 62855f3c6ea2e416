"""A client of the CUDA driver that knows nothing of coopref: each thread stores its number."""

import ctypes

KERNEL = b"""
.version 8.0
.target sm_90
.address_size 64
.entry numbers(.param .u64 to) {
  .reg .u32 %number;
  .reg .u64 %address;
  ld.param.u64 %address, [to];
  mov.u32 %number, %tid.x;
  mad.wide.u32 %address, %number, 4, %address;
  st.u32 [%address], %number;
  ret;
}
"""
driver = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    assert getattr(driver, name)(*arguments) == 0, name


context, module, kernel, memory = (ctypes.c_void_p() for _ in range(4))
numbers = (ctypes.c_uint32 * 32)()
size = ctypes.c_size_t(ctypes.sizeof(numbers))
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuModuleLoadData", ctypes.byref(module), KERNEL)
call("cuModuleGetFunction", ctypes.byref(kernel), module, b"numbers")
call("cuMemAlloc_v2", ctypes.byref(memory), size)
parameters = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
call("cuLaunchKernel", kernel, 1, 1, 1, 32, 1, 1, 0, None, parameters, None)
call("cuMemcpyDtoH_v2", numbers, memory, size)
assert list(numbers) == list(range(32))
