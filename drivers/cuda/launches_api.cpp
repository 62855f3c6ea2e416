// Launches, and how many blocks a GPU would hold at once.
#include <cstring>

#include "drivers/cuda/gpu.h"

using namespace coopref::cuda;
using coopref::ptx::Extents;

namespace {

/// A program gives either a pointer to each parameter, or in `extra` all of them laid out.
coopref::Bytes gather_parameters(const coopref::ptx::Entry& entry, void** pointers, void** extra) {
  coopref::Bytes bytes(entry.parameter_bytes);
  if (bytes.empty()) return bytes;
  require((pointers == nullptr) != (extra == nullptr));
  if (pointers) {
    for (const coopref::ptx::Parameter& parameter : entry.parameters)
      std::memcpy(bytes.data() + parameter.offset, *pointers++, parameter.size);
    return bytes;
  }
  const void* buffer = nullptr;
  size_t size = 0;
  for (; address_of(*extra) != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (address_of(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = extra[1];
    if (address_of(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
      size = out(static_cast<size_t*>(extra[1]));
  }
  require(buffer && size > 0);
  std::memcpy(bytes.data(), buffer, std::min(size, bytes.size()));
  return bytes;
}

/// The other attributes are hints, or let work overlap that runs in order here.
std::optional<Extents> cluster_of(const CUlaunchConfig& config) {
  std::optional<Extents> cluster;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& [x, y, z] = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && (x | y | z) != 0)
      cluster = {x, y, z};
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative)
      throw coopref::Unsupported("a cooperative launch is not offered: split it at each grid.sync");
  }
  return cluster;
}

}  // namespace

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** parameters,
                          void** extra) {
  return call([&](Gpu& gpu) {
    require(config != nullptr);
    gpu.stream(config->hStream);
    Function& function = gpu.functions[handle];
    function.launch({.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                     .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                     .cluster = cluster_of(*config),
                     .dynamic_shared_bytes = config->sharedMemBytes,
                     .parameters = gather_parameters(function.entry, parameters, extra)});
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,  grid_z,       block_x,
                              block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return call([&](Gpu& gpu) {
    out(blocks) = gpu.functions[function].resident_blocks(threads, shared_bytes);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared_bytes,
                                                              unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle,
                                      const CUlaunchConfig* config) {
  return call([&](Gpu& gpu) {
    require(config != nullptr);
    const Function& function = gpu.functions[handle];
    const auto [x, y, z] =
        cluster_of(*config).value_or(function.entry.required_cluster.value_or(Extents{1, 1, 1}));
    require(x * y * z > 0, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    const int threads = static_cast<int>(config->blockDimX * config->blockDimY * config->blockDimZ);
    out(clusters) = gpu.device[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] *
                    function.resident_blocks(threads, config->sharedMemBytes) /
                    static_cast<int>(x * y * z);
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction handle,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int most_threads) {
  return call([&](Gpu& gpu) {
    const Function& function = gpu.functions[handle];
    const int limit = function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    int best_size = 0, best_count = 0;
    for (int size = most_threads > 0 ? std::min(most_threads, limit) : limit; size > 0;
         size = (size - 1) / 32 * 32) {
      const int count =
          function.resident_blocks(size, shared_bytes_for ? shared_bytes_for(size) : shared_bytes);
      if (size * count > best_size * best_count)
        std::tie(best_size, best_count) = std::pair(size, count);
    }
    out(blocks) = best_count * gpu.device[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT];
    out(threads) = best_size;
  });
}
