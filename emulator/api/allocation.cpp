#include "emulator/api/allocation.h"

#include "emulator/api/run.h"

namespace coopref::core {
namespace {

const Profile& no_profile() {
  static const Profile profile;  // bits move alike on every device
  return profile;
}

Allocation& allocation_of(const Address& address) {
  if (!address.allocation) throw InvalidInput("a null Ptr is accessed");
  return *address.allocation;
}

}  // namespace

Allocation::Allocation(Memory memory)
    : memory_(std::move(memory)),
      context_(no_profile(), {}, {.classify = false}),
      races_(race_detector_for({})) {
  context_.tolerate = [](Rule rule, std::string_view) { return Run::allows(rule); };
}

Allocation::Turn::Turn(const Address& address, Direction direction)
    : allocation_(allocation_of(address)),
      lock_(allocation_.mutex_),
      pointer_{allocation_.memory_, static_cast<std::uint64_t>(address.offset),
               address.entry_size} {
  context().races = direction == Direction::store ? &allocation_.races_ : nullptr;
  if (context().races) context().barrier(Scope::workgroup, allocation_.memory_.storage());
}

std::shared_ptr<Allocation> new_buffer(std::span<const std::byte> contents) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(contents.data());
  return std::make_shared<Allocation>(Memory("the buffer", Bytes(first, first + contents.size())));
}

std::shared_ptr<Allocation> new_shared_array(std::size_t size) {
  return std::make_shared<Allocation>(Memory("the shared array", Storage::shared, size));
}

void read(const Address& from, std::span<std::byte> to) {
  if (to.empty()) return;
  const Allocation::Turn turn(from, Direction::load);
  Memory& memory = turn.pointer().memory;
  Elements bytes(Type::u8, to.size());
  Transfer(turn.context(), memory).read(turn.pointer().offset, bytes, 0, to.size());
  // An undefined value in a buffer was reported when it got there.
  if (bytes.has_tolerance() && memory.storage() == Storage::shared) {
    turn.context().report(
        Rule::uninitialized,
        fmt::format("reads the undefined entry at byte {} of {}", from.offset, memory.name()));
  }
  std::memcpy(to.data(), bytes.bytes().data(), to.size());
}

void write(const Address& to, std::span<const std::byte> from) {
  const Allocation::Turn turn(to, Direction::store);
  Elements bytes(Type::u8, from.size());
  std::memcpy(bytes.bytes().data(), from.data(), from.size());
  Transfer(turn.context(), turn.pointer().memory)
      .write(turn.pointer().offset, bytes, 0, from.size());
}

}  // namespace coopref::core
