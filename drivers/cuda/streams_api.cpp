// Streams and events. All work has ended when the call that asks for it returns.
#include "drivers/cuda/gpu.h"

using namespace coopref::cuda;

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call([&](Gpu& gpu) { gpu.streams.create(stream, flags, priority); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream) {
  return query([&](Gpu& gpu) { gpu.streams.destroy(stream); });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return query([&](Gpu& gpu) { out(flags) = gpu.stream(stream).flags; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return query([&](Gpu& gpu) { out(priority) = gpu.stream(stream).priority; });
}

CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return cuCtxGetCurrent(context); }

CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) {
  return query([&](Gpu&) { out(status) = CU_STREAM_CAPTURE_STATUS_NONE; });
}

CUresult cuStreamQuery(CUstream stream) {
  return call([&](Gpu& gpu) { gpu.stream(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) { return cuStreamQuery(stream); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  const CUresult result = cuEventQuery(event);
  return result == CUDA_SUCCESS ? cuStreamQuery(stream) : result;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  const CUresult result = function ? cuStreamQuery(stream) : CUDA_ERROR_INVALID_VALUE;
  if (result == CUDA_SUCCESS) function(data);
  return result;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return call([&](Gpu& gpu) { gpu.events.create(event); });
}

CUresult cuEventDestroy(CUevent event) {
  return query([&](Gpu& gpu) { gpu.events.destroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&](Gpu& gpu) {
    gpu.stream(stream);
    gpu.events[event].recorded = std::chrono::steady_clock::now();
  });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned) {
  return cuEventRecord(event, stream);
}

CUresult cuEventQuery(CUevent event) {
  return call([&](Gpu& gpu) { gpu.events[event]; });
}

CUresult cuEventSynchronize(CUevent event) { return cuEventQuery(event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call([&](Gpu& gpu) {
    const auto from = gpu.events[start].recorded, to = gpu.events[end].recorded;
    require(from && to, CUDA_ERROR_INVALID_HANDLE);
    out(milliseconds) = std::chrono::duration<float, std::milli>(*to - *from).count();
  });
}
