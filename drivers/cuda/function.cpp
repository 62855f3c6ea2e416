#include "drivers/cuda/function.h"

#include <algorithm>

#include "drivers/cuda/gpu.h"
#include "drivers/cuda/launch_capture.h"
#include "emulator/direct/ptx_names.h"

namespace coopref::cuda {
namespace {

std::uint64_t volume(const ptx::Extents& extents) {
  return std::uint64_t{extents[0]} * extents[1] * extents[2];
}

}  // namespace

Function::Function(Gpu& gpu, const Module& owner, const ptx::Entry& its_entry)
    : module(owner),
      entry(its_entry),
      gpu_(gpu),
      watched_(
          gpu.session, ptx::plain_name(entry.name),
          [this](simt::Site site) { return kernel_->place(site).outer; }, ptx::warning_rules(),
          [this](simt::Site site) { return kernel_->place(site).inner; }) {
  // Programs divide by the number of registers, so it must not be 0.
  constexpr int nominal_registers = 32;
  const Device& device = gpu.device;
  const auto set = [&](CUfunction_attribute which, auto value) {
    attributes_[which] = static_cast<int>(value);
  };
  set(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      entry.required_block
          ? volume(*entry.required_block)
          : entry.most_threads.value_or(device[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK]));
  set(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, entry.static_shared_bytes);
  set(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, entry.local_bytes);
  set(CU_FUNC_ATTRIBUTE_NUM_REGS, nominal_registers);
  set(CU_FUNC_ATTRIBUTE_PTX_VERSION, module.code.target().architecture);
  set(CU_FUNC_ATTRIBUTE_BINARY_VERSION, device.architecture());
  set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      device[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] - entry.static_shared_bytes);
  set(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CU_SHAREDMEM_CARVEOUT_DEFAULT);
  set(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, entry.needs_cluster);
  std::ranges::copy(entry.required_cluster.value_or(ptx::Extents{}),
                    &attributes_[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH]);
}

int Function::attribute(CUfunction_attribute which) const {
  require(which >= 0 && which < CU_FUNC_ATTRIBUTE_MAX);
  return attributes_[which];
}

void Function::set_attribute(CUfunction_attribute which, int value) {
  // Those before it are facts about the code.
  require(which >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
          which < CU_FUNC_ATTRIBUTE_MAX);
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(value >= 0 &&
            value <= gpu_.device[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] -
                         attributes_[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES]);
  }
  attributes_[which] = value;
}

int Function::resident_blocks(int threads, std::size_t dynamic_shared_bytes) const {
  require(threads > 0);
  if (threads > attributes_[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK]) return 0;
  const Device& device = gpu_.device;
  const int warp = device[CU_DEVICE_ATTRIBUTE_WARP_SIZE];
  const std::size_t shared = entry.static_shared_bytes + dynamic_shared_bytes +
                             device[CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK];
  return std::min(
      {device[CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR],
       device[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] /
           std::max((threads + warp - 1) & -warp, 1),
       static_cast<int>(device[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] /
                        std::max<std::size_t>(shared, 1))});
}

void Function::compile() {
  try {
    kernel_.emplace(module.code, entry.name, gpu_.session.profile,
                    ptx::KernelOptions{.checks = gpu_.session.settings.checks,
                                       .global_addresses = module.addresses});
  } catch (const Unsupported& error) {
    gpu_.session.unsupported(error.what(), watched_.name());
    throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  }
}

void Function::launch(ptx::KernelLaunch launch) {
  if (!kernel_) compile();
  const auto refuse = [&](const std::string& problem) {
    throw Refusal{CUDA_ERROR_INVALID_VALUE,
                  fmt::format("{} cannot be launched: {}", watched_.name(), problem)};
  };
  ptx::Extents own_cluster;
  std::copy_n(&attributes_[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH], 3, own_cluster.begin());
  if (!launch.cluster && volume(own_cluster) > 0) launch.cluster = own_cluster;
  if (const auto problem = kernel_->launch_problem(launch)) refuse(*problem);
  if (const int most = attributes_[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
      std::cmp_greater(launch.dynamic_shared_bytes, most)) {
    refuse(fmt::format("it asks for {} bytes of dynamic shared memory, and its attribute allows {}",
                       launch.dynamic_shared_bytes, most));
  }

  drivers::WatchedDispatch dispatch(watched_);
  dispatch.prepare(launch.request);
  launch.allocations = gpu_.heap.allocations();
  launch.print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  if (dispatch.capture) capture_launch(*dispatch.capture, *this, launch, gpu_.heap);
  gpu_.is_lost = !dispatch.finish(kernel_->launch(launch));
}

}  // namespace coopref::cuda
