#include "drivers/cuda/heap.h"

#include <algorithm>
#include <cstring>

#include <sys/mman.h>

namespace coopref::cuda {
namespace {

/// They cost nothing until they are touched.
std::shared_ptr<void> map_pages(std::uint64_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return {start, [size](void* pages) { munmap(pages, size); }};
}

std::span<std::uint8_t> bytes_at(void* start, std::uint64_t size) {
  return {static_cast<std::uint8_t*>(start), size};
}

}  // namespace

Heap::Block& Heap::allocate(Kind kind, std::uint64_t size, const std::string& name) {
  constexpr std::uint64_t gap = 1 << 20;
  require(size > 0);
  require(size <= available_ && next_address_ + size < end_address, CUDA_ERROR_OUT_OF_MEMORY);
  std::shared_ptr<void> pages = map_pages(size);
  std::uint64_t address = address_of(pages.get());
  if (kind == Kind::device || kind == Kind::variable)
    address = std::exchange(next_address_, next_address_ + (size / gap + 2) * gap);
  available_ -= size;
  ++count_;
  Memory memory = Memory::in_place(name.empty() ? fmt::format("allocation {}", count_) : name,
                                   bytes_at(pages.get(), size), Memory::Writable::yes,
                                   Memory::Defined{kind != Kind::device || !checks_});
  return blocks_.emplace(address, Block{address, count_, kind, pages, std::move(memory)})
      .first->second;
}

void Heap::add_host_range(void* start, std::uint64_t size) {
  const std::uint64_t address = address_of(start);
  require(start && size > 0);
  require(!find(address) && blocks_.lower_bound(address) == blocks_.lower_bound(address + size),
          CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  ++count_;
  Memory memory = Memory::in_place(fmt::format("allocation {}", count_), bytes_at(start, size));
  blocks_.emplace(address, Block{address, count_, Kind::registered, nullptr, std::move(memory)});
}

void Heap::free(std::uint64_t address, std::initializer_list<Kind> kinds) {
  const Block* block = find(address);
  if (!block || block->address != address || std::ranges::count(kinds, block->kind) == 0) {
    throw Refusal{CUDA_ERROR_INVALID_VALUE,
                  fmt::format("no allocation that this call frees starts at {:#x}", address)};
  }
  if (block->pages) available_ += block->memory.size();
  blocks_.erase(address);
}

void Heap::reset() {
  using enum Kind;
  for (const ptx::Allocation& each : allocations()) {
    if (blocks_.at(each.address).kind != variable)
      free(each.address, {device, managed, pinned, registered});
  }
}

Heap::Block* Heap::find(std::uint64_t address) {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  Block& block = std::prev(after)->second;
  return block.memory.contains(address - block.address, 1) ? &block : nullptr;
}

std::vector<ptx::Allocation> Heap::allocations() {
  std::vector<ptx::Allocation> all;
  all.reserve(blocks_.size());
  for (auto& [address, block] : blocks_) all.push_back({address, &block.memory});
  return all;
}

Heap::Range Heap::range(std::uint64_t address, std::uint64_t size) {
  require(address != 0);
  if (address < first_address || address >= end_address)
    return {static_cast<std::uint8_t*>(pointer_to(address))};
  Block* block = find(address);
  if (!block || !block->memory.contains(address - block->address, size)) {
    throw Refusal{CUDA_ERROR_INVALID_VALUE,
                  fmt::format("the {} bytes at {:#x} do not lie in one allocation", size, address)};
  }
  const std::uint64_t offset = address - block->address;
  return {block->memory.data() + offset, &block->memory, offset};
}

void Heap::copy(std::uint64_t to, std::uint64_t from, std::uint64_t size) {
  if (size == 0) return;
  const Range target = range(to, size), source = range(from, size);
  std::memmove(target.data, source.data, size);
  if (!target.memory) return;
  if (!source.memory || source.memory->is_defined(source.offset, size))
    return target.memory->define(target.offset, size);
  for (std::uint64_t at = 0; at < size; at += sizeof(Bits)) {
    const std::uint32_t part = std::min<std::uint64_t>(sizeof(Bits), size - at);
    target.memory->set_undefined(target.offset + at, part,
                                 source.memory->undefined_bits(source.offset + at, part), {});
  }
}

void Heap::fill(std::uint64_t to, Bits value, std::uint32_t value_size, std::uint64_t count) {
  if (count == 0) return;
  require(find(to) && to % value_size == 0 && count < end_address &&
          find(to) == find(to + count * value_size - 1));
  const Range target = range(to, count * value_size);
  for (std::uint64_t i = 0; i < count; ++i)
    write_bits(target.data + i * value_size, value_size, value);
  if (target.memory) target.memory->define(target.offset, count * value_size);
}

}  // namespace coopref::cuda
