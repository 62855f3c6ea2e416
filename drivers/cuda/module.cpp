#include "drivers/cuda/module.h"

#include <algorithm>

#include "drivers/cuda/gpu.h"
#include "drivers/cuda/image.h"

namespace coopref::cuda {

Module::Module(Gpu& gpu, std::span<const std::uint8_t> image)
    : text(ptx_in(image, gpu.device.architecture())), code(text), gpu_(gpu) {
  const auto [architecture, specific] = code.target();
  const std::uint32_t own = gpu.device.architecture();
  if (specific ? architecture != own : architecture > own) {
    throw Unsupported(fmt::format("the PTX is for sm_{}{}, and the profile's GPU is an sm_{}",
                                  architecture, specific ? "a" : "", own));
  }
  for (const ptx::Global& global : code.globals()) {
    const std::uint64_t size = std::max<std::uint64_t>(global.size, 1);
    addresses.push_back(gpu.heap.allocate(Heap::Kind::variable, size, global.name).address);
  }
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    code.initialize(i, addresses,
                    {gpu.heap.find(addresses[i])->memory.data(), code.globals()[i].size});
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only handles and addresses that are stale are refused.
Module::~Module() {
  for (const auto& [name, handle] : functions_) gpu_.functions.destroy(handle);
  for (const std::uint64_t address : addresses) gpu_.heap.free(address, {Heap::Kind::variable});
}

CUfunction Module::function(const std::string& name) {
  require(std::ranges::count(code.entries(), name, &ptx::Entry::name) > 0, CUDA_ERROR_NOT_FOUND);
  if (CUfunction handle = nullptr; !functions_.contains(name)) {
    gpu_.functions.create(&handle, gpu_, *this, code.entry(name));
    functions_[name] = handle;
  }
  return functions_.at(name);
}

const Heap::Block& Module::variable(std::string_view name) const {
  const auto found = std::ranges::find(code.globals(), name, &ptx::Global::name);
  require(found != code.globals().end(), CUDA_ERROR_NOT_FOUND);
  return *gpu_.heap.find(addresses[found - code.globals().begin()]);
}

}  // namespace coopref::cuda
