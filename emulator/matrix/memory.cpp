#include "emulator/matrix/memory.h"

#include <algorithm>

#include "emulator/matrix/scalar.h"

namespace coopref {

Memory::Memory(std::string name, Bytes contents, Writable writable)
    : name_(std::move(name)), storage_(Storage::buffer), bytes_(std::move(contents)) {
  if (writable == Writable::yes) races_.emplace(bytes_.size());
}

Memory::Memory(std::string name, Storage storage, std::size_t size, bool zeroed)
    : name_(std::move(name)),
      storage_(storage),
      bytes_(size),
      races_(size),
      undefined_(zeroed ? 0 : size, 1) {}

const StoredLeeway* Memory::leeway_at(std::size_t offset) const {
  if (leeways_.empty() || leeways_[offset].leeway().none()) return nullptr;
  const StoredLeeway& first = leeways_[offset];
  for (std::uint32_t i = 0; i < size_of(first.type); ++i) {
    const StoredLeeway& byte = leeways_[offset + i];
    if (byte.position != i || byte.type != first.type) return nullptr;
  }
  return &first;
}

bool Memory::is_defined(std::uint64_t offset, std::uint64_t size) const {
  const std::uint8_t* marks = undefined_.data() + offset;
  for (; size >= sizeof(Bits); size -= sizeof(Bits), marks += sizeof(Bits)) {
    if (read_bits(marks, sizeof(Bits)) != 0) return false;
  }
  return std::all_of(marks, marks + size, std::logical_not());
}

Memory::Transfer::Transfer(Context& context, Memory& memory, Robustness robustness)
    : context_(context),
      memory_(memory),
      robust_(robustness == Robustness::if_enabled && context.options().robust &&
              memory.storage_ == Storage::buffer),
      detects_races_(memory.races_ && context.options().checks) {
  if (memory.mutex_) lock_ = std::unique_lock(*memory.mutex_);
}

void Memory::Transfer::read(std::uint64_t offset, Elements& to, std::size_t first,
                            std::size_t count) {
  const std::uint32_t size = size_of(to.type());
  if (const std::uint8_t* bytes = read_plain(offset, count * size)) {
    std::memcpy(&to.bytes()[first * size], bytes, count * size);
    for (std::size_t i = 0; to.has_leeway() && i < count; ++i) to.set_leeway(first + i, {});
    return;
  }
  for (std::size_t i = 0; i < count; ++i) to.set(first + i, read(offset + i * size, to.type()));
}

void Memory::Transfer::write(std::uint64_t offset, const Elements& from, std::size_t first,
                             std::size_t count) {
  const std::uint32_t size = size_of(from.type());
  if (std::uint8_t* bytes = from.has_leeway() ? nullptr : write_plain(offset, count * size)) {
    std::memcpy(bytes, &from.bytes()[first * size], count * size);
    return;
  }
  for (std::size_t i = 0; i < count; ++i) write(offset + i * size, from.type(), from[first + i]);
}

std::uint8_t* Memory::Transfer::write_plain(std::uint64_t offset, std::uint64_t size) {
  if (!in_bounds(offset, size) || !memory_.leeways_.empty()) return nullptr;
  note(Kind::write, offset, size);
  if (!memory_.undefined_.empty()) std::memset(memory_.undefined_.data() + offset, 0, size);
  return memory_.bytes_.data() + offset;
}

Element Memory::Transfer::read(std::uint64_t offset, Type type) {
  const std::uint32_t size = size_of(type);
  if (!in_bounds(offset, size)) {
    stray("reads", offset, size);
    return {};
  }
  note(Kind::read, offset, size);
  return {read_bits(&memory_.bytes_[offset], size), load_leeway(offset, type)};
}

void Memory::Transfer::write(std::uint64_t offset, Type type, const Element& element) {
  const std::uint32_t size = size_of(type);
  if (!in_bounds(offset, size)) return stray("writes", offset, size);
  note(Kind::write, offset, size);
  write_bits(&memory_.bytes_[offset], size, element.bits);
  store_leeway(offset, type, element.leeway);
}

void Memory::Transfer::stray(std::string_view verb, std::uint64_t offset,
                             std::uint32_t size) const {
  if (robust_) return;
  context_.report(Rule::out_of_bounds, fmt::format("{} bytes {} to {} of {}, which has {}", verb,
                                                   static_cast<std::int64_t>(offset),
                                                   static_cast<std::int64_t>(offset + size - 1),
                                                   memory_.name_, memory_.bytes_.size()));
}

void Memory::Transfer::detect_races(Kind kind, std::uint64_t offset, std::uint64_t size) {
  const bool writes = kind == Kind::write;
  RaceDetector& races = *memory_.races_;
  RaceDetector::AccessId& id = accesses_[writes];
  if (id == RaceDetector::none) {
    if (atomic_) kind = writes ? Kind::atomic_write : Kind::atomic_read;
    accesses_ = {};  // `begin` may renumber
    id = races.begin(context_.access(memory_.storage_), kind);
  }
  if (const auto conflict = races.touch(id, context_.agent.lane, offset, size)) {
    report(*conflict, writes ? "writes" : "reads");
  }
}

void Memory::Transfer::report(const RaceDetector::Conflict& conflict, std::string_view verb) const {
  using enum RaceDetector::Distance;
  if (conflict.with_itself) {
    return context_.report(Rule::overlapping_store, fmt::format("two elements go to byte {} of {}",
                                                                conflict.offset, memory_.name_));
  }
  const std::string what =
      fmt::format("{} byte {} of {}, which {} {}", verb, conflict.offset, memory_.name_,
                  context_.describe(conflict.access.site, conflict.access.agent),
                  conflict.wrote ? "wrote" : "read");
  if (conflict.distance == ordered_but_private) {
    return context_.report(Rule::private_access,
                           what + "; a barrier orders them only if the buffer is coherent");
  }
  context_.report(conflict.distance == in_subgroup ? Rule::data_race_in_subgroup : Rule::data_race,
                  what + " with no barrier between");
}

Leeway Memory::Transfer::load_leeway(std::uint64_t offset, Type type) const {
  const std::uint32_t size = size_of(type);
  if (!memory_.undefined_.empty() && read_bits(&memory_.undefined_[offset], size) != 0) {
    return {.undefined = true};
  }
  if (memory_.leeways_.empty()) return {};
  const StoredLeeway* whole = memory_.leeway_at(offset);
  if (whole && whole->type == type) return whole->leeway();
  for (std::uint32_t i = 0; i < size; ++i) {
    const Leeway part = memory_.leeways_[offset + i].leeway();
    if (!part.none()) reinterpreted(context_, part);
  }
  return {};
}

void Memory::Transfer::store_leeway(std::uint64_t offset, Type type, const Leeway& leeway) {
  const std::uint32_t size = size_of(type);
  if (leeway.undefined && memory_.storage_ == Storage::buffer) {
    context_.report(Rule::uninitialized,
                    fmt::format("an undefined value reaches byte {} of {}", offset, memory_.name_));
  }
  if (leeway.undefined && context_.options().checks)
    memory_.undefined_.resize(memory_.bytes_.size());
  if (!memory_.undefined_.empty()) {
    write_bits(&memory_.undefined_[offset], size, leeway.undefined ? ~Bits{0} : 0);
  }

  if (memory_.leeways_.empty()) {
    if (leeway.none() || leeway.undefined || !context_.options().classify) return;
    memory_.leeways_.resize(memory_.bytes_.size());
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    StoredLeeway& byte = memory_.leeways_[offset + i];
    // What is left of a partly overwritten element can only be compared as bits.
    if (byte.type != type || byte.position != i) {
      if (!byte.leeway().none()) reinterpreted(context_, byte.leeway());
    }
    byte = {leeway.bound, leeway.any_zero, leeway.any_nan, type, static_cast<std::uint8_t>(i)};
  }
}

}  // namespace coopref
