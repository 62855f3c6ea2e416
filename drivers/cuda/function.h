// A kernel of a loaded module: its attributes, and its launches.
#pragma once

#include "drivers/common/watch.h"
#include "drivers/cuda/module.h"

namespace coopref::cuda {

class Function {
 public:
  Function(Gpu& gpu, const Module& owner, const ptx::Entry& its_entry);

  int attribute(CUfunction_attribute which) const;
  void set_attribute(CUfunction_attribute which, int value);
  /// How many blocks a multiprocessor holds. Registers do not count, since only ptxas knows them.
  int resident_blocks(int threads, std::size_t dynamic_shared_bytes) const;

  /// Takes the sizes and the parameters, and runs the kernel to its end.
  void launch(ptx::KernelLaunch launch);

  const Module& module;
  const ptx::Entry& entry;

 private:
  /// Left to the first launch, so that a kernel which coopref lacks does no harm by being there.
  void compile();

  Gpu& gpu_;
  std::array<int, CU_FUNC_ATTRIBUTE_MAX> attributes_{};
  std::optional<ptx::Kernel> kernel_;
  drivers::WatchedKernel watched_;
};

}  // namespace coopref::cuda
