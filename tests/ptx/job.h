// A launch that was recorded on a GPU: a folder with job.json, kernel.ptx, the buffers before the
// run, and under expected/ the outputs after it.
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
