// A launch that was recorded on a GPU. docs/guides/contributing.md says how to make one. Its folder
// holds these files:
//
//   kernel.ptx          the module
//   NAME.bin            a buffer before the run; without the file it holds zeros
//   expected/NAME.bin   an output after the run
//   job.json            an object with all of these keys:
//     entry             the kernel's name
//     grid              three numbers of blocks
//     threads, cluster  the threads of a block and the blocks of a cluster, both along x
//     shared_bytes      of dynamic shared memory
//     buffers           {NAME: its size in bytes}
//     outputs           the names of the buffers that are compared
//     arguments         for each parameter ["address", NAME], ["s32", 1], ["s64", 1], ["f32", 0.5]
//                       or ["tensor_map", MAP]
//
// A MAP has the name of its `buffer`, and as cuTensorMapEncodeTiled takes them `data_type`,
// `dimensions`, `strides`, `box`, `swizzle`, and optionally `element_strides` and `fill`.
#pragma once

#include <filesystem>
#include <map>

#include "emulator/ptx/kernel.h"

namespace coopref::ptx {

inline const std::filesystem::path recorded_jobs = COOPREF_PTX_JOBS;

struct Replay {
  simt::Findings findings;
  std::map<std::string, Bytes> outputs;
};

struct ReplayOptions {
  std::optional<std::string> text;  // in place of kernel.ptx
  bool checks = true;
  std::uint32_t threads = 1;
  bool first_block_only = false;
};

Replay replay(const std::filesystem::path& folder, const ReplayOptions& options = {});

/// The first output that is not as recorded, with how many bytes differ; empty if all are.
std::string difference(const std::filesystem::path& folder, const Replay& replayed);

}  // namespace coopref::ptx
