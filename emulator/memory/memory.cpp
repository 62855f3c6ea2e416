#include "emulator/memory/memory.h"

#include "emulator/memory/shadow_page.h"

namespace coopref {
namespace {

/// No two allocations share a page of shadow state.
std::uint64_t new_locations(std::uint64_t size) {
  static std::atomic<std::uint64_t> next_page = 0;
  return next_page.fetch_add(size / races::ShadowPage::size + 1) * races::ShadowPage::size;
}

}  // namespace

Memory::State::State(std::span<std::uint8_t> borrowed, bool defined)
    : bytes(borrowed), location(new_locations(bytes.size())), definedness(bytes.size(), defined) {}

Memory::State::State(Bytes contents, bool defined) : State(std::span(contents), defined) {
  owned = std::move(contents);
}

Memory::Memory(std::string name, Storage storage, Writable writable, std::shared_ptr<State> state)
    : name_(std::move(name)),
      storage_(storage),
      writable_(writable == Writable::yes),
      state_(std::move(state)),
      data_(state_->bytes.data()),
      size_(state_->bytes.size()) {}

Memory::Memory(std::string name, Bytes contents, Writable writable)
    : Memory(std::move(name), Storage::buffer, writable,
             std::make_shared<State>(std::move(contents), true)) {}

Memory::Memory(std::string name, Storage storage, std::size_t size, bool zeroed)
    : Memory(std::move(name), storage, Writable::yes,
             std::make_shared<State>(Bytes(size), zeroed)) {}

Memory Memory::in_place(std::string name, std::span<std::uint8_t> bytes, Writable writable,
                        Defined defined) {
  return {std::move(name), Storage::buffer, writable,
          std::make_shared<State>(bytes, defined == Defined::yes)};
}

Memory Memory::part(std::string name, std::uint64_t offset, std::uint64_t size,
                    Writable writable) const {
  Memory range(std::move(name), storage_, writable, state_);
  range.start_ = start_ + offset;
  range.data_ = data_ + offset;
  range.size_ = size;
  return range;
}

Bytes Memory::take_bytes() && { return std::move(state_->owned); }

void Memory::reset() {
  std::ranges::fill(state_->owned, 0);
  state_->definedness.reset();
  tolerances.clear();
}

void Memory::roll_back() {
  if (state_->journal) state_->journal->roll_back();
  state_->journal.reset();
}

const StoredTolerance* Memory::tolerance_at(std::size_t offset) const {
  if (tolerances.empty() || tolerances[offset].tolerance().none()) return nullptr;
  const StoredTolerance& first = tolerances[offset];
  for (std::uint32_t i = 0; i < size_of(first.type); ++i) {
    const StoredTolerance& byte = tolerances[offset + i];
    if (byte.position != i || byte.type != first.type) return nullptr;
  }
  return &first;
}

AddressSpace::Place AddressSpace::find(std::uint64_t address) const {
  auto entry = buffers_.upper_bound(address);
  if (entry == buffers_.begin()) return {};
  --entry;
  return {entry->second, address - entry->first};
}

}  // namespace coopref
