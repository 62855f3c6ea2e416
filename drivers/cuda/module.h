// A loaded module or library, with its variables and kernels.
#pragma once

#include "drivers/cuda/heap.h"

namespace coopref::cuda {

struct Gpu;

class Module {
 public:
  /// Throws InvalidInput if it is malformed, and Unsupported if it is not for this GPU.
  Module(Gpu& gpu, std::span<const std::uint8_t> image);
  Module(const Module&) = delete;
  ~Module();

  /// The same handle at each call.
  CUfunction function(const std::string& name);
  const Heap::Block& variable(std::string_view name) const;

  const std::string text;
  const ptx::Module code;
  std::vector<std::uint64_t> addresses;  // of `code.globals()`

 private:
  Gpu& gpu_;
  std::map<std::string, CUfunction> functions_;
};

}  // namespace coopref::cuda
