#include "drivers/cuda/launch_capture.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/ranges.h>

namespace coopref::cuda {

void capture_launch(drivers::Capture& capture, const Function& function,
                    const ptx::KernelLaunch& launch, Heap& heap) {
  const auto add = [&](const char* flag, const std::string& value) {
    capture.arguments.push_back(fmt::format("{}={}", flag, value));
  };
  const std::string& text = function.module.text;
  capture.arguments = {capture.add_file("kernel.ptx", Bytes(text.begin(), text.end()))};
  add("--entry-point", function.entry.name);
  add("--groups", fmt::to_string(fmt::join(launch.grid, ",")));
  add("--local-size", fmt::to_string(fmt::join(launch.block, ",")));
  if (launch.cluster) add("--cluster", fmt::to_string(fmt::join(*launch.cluster, ",")));
  add("--shared-bytes", std::to_string(launch.dynamic_shared_bytes));

  std::vector<const Heap::Block*> kept;
  const auto keep = [&](const Heap::Block* block) {
    if (std::ranges::count(kept, block) == 0) kept.push_back(block);
    return block->kind == Heap::Kind::variable ? block->memory.name()
                                               : fmt::format("allocation{}", block->number);
  };
  // Any word may be a pointer. One inside other bytes needs its allocation at the same address.
  std::set<const Heap::Block*> fixed;
  const auto follow_pointers = [&](std::span<const std::uint8_t> bytes) {
    for (std::size_t at = 0; at + sizeof(Bits) <= bytes.size(); at += sizeof(Bits)) {
      const Heap::Block* block = heap.find(read_bits(&bytes[at], sizeof(Bits)));
      if (block && fixed.insert(block).second)
        add("--address", fmt::format("{}={:#x}", keep(block), block->address));
    }
  };

  for (std::size_t i = 0; const ptx::Parameter& parameter : function.entry.parameters) {
    const auto bytes = launch.parameters.subspan(parameter.offset, parameter.size);
    if (!std::has_single_bit(bytes.size()) || bytes.size() > sizeof(Bits)) {
      add("--arg", capture.add_file(fmt::format("argument{}.bin", i), bytes));
      follow_pointers(bytes);
    } else if (const Bits value = read_bits(bytes.data(), bytes.size());
               const Heap::Block* block = heap.find(value)) {
      add("--arg", fmt::format("@{}+{}", keep(block), value - block->address));
    } else {
      add("--arg", fmt::format("{:#x}", value));
    }
    ++i;
  }
  for (const std::uint64_t address : function.module.addresses) keep(heap.find(address));
  for (std::size_t i = 0; i < kept.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const Memory& memory = kept[i]->memory;
    const std::span bytes(memory.data(), memory.size());
    const std::string name = keep(kept[i]);
    const auto is_undefined = [&](std::size_t at) { return !memory.is_defined(at, 1); };
    const bool is_empty =
        std::ranges::all_of(std::views::iota(std::size_t{0}, bytes.size()), is_undefined);
    add("--buffer", name + '=' +
                        (is_empty ? fmt::format("empty:u8:{}", bytes.size())
                                  : capture.add_file(fmt::format("buffer{}.bin", i), bytes)));
    follow_pointers(bytes);
  }
}

}  // namespace coopref::cuda
