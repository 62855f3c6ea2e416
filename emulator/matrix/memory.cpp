#include "emulator/matrix/memory.h"

#include <algorithm>

#include "emulator/matrix/scalar.h"

namespace coopref {

Memory::Memory(std::string name, Bytes contents, Writable writable)
    : name_(std::move(name)), storage_(Storage::buffer), bytes_(std::move(contents)) {
  if (writable == Writable::yes) races_.emplace(bytes_.size());
}

Memory::Memory(std::string name, Storage storage, std::size_t size)
    : name_(std::move(name)), storage_(storage), bytes_(size), races_(size), undefined_(size, 1) {}

const StoredLeeway* Memory::leeway_at(std::size_t offset) const {
  if (leeways_.empty() || leeways_[offset].leeway().none()) return nullptr;
  const StoredLeeway& first = leeways_[offset];
  for (std::uint32_t i = 0; i < size_of(first.type); ++i) {
    const StoredLeeway& byte = leeways_[offset + i];
    if (byte.position != i || byte.type != first.type) return nullptr;
  }
  return &first;
}

Memory::Transfer::Transfer(Context& context, Memory& memory, Robustness robustness)
    : context_(context),
      memory_(memory),
      robust_(robustness == Robustness::if_enabled && context.options().robust &&
              memory.storage_ == Storage::buffer) {
  if (memory.races_) access_ = memory.races_->begin(context.access(memory.storage_));
}

void Memory::Transfer::read(std::uint64_t offset, Elements& to, std::size_t first,
                            std::size_t count) {
  const std::uint32_t size = size_of(to.type());
  if (!in_bounds(offset, count * size)) {
    for (std::size_t i = 0; i < count; ++i) to.set(first + i, read(offset + i * size, to.type()));
    return;
  }
  note_read(offset, count * size);
  std::memcpy(&to.bytes()[first * size], &memory_.bytes_[offset], count * size);
  if (memory_.has_marks() || to.has_leeway()) {
    for (std::size_t i = 0; i < count; ++i) {
      to.set_leeway(first + i, load_leeway(offset + i * size, to.type()));
    }
  }
}

void Memory::Transfer::write(std::uint64_t offset, const Elements& from, std::size_t first,
                             std::size_t count) {
  const std::uint32_t size = size_of(from.type());
  if (!in_bounds(offset, count * size)) {
    for (std::size_t i = 0; i < count; ++i) write(offset + i * size, from.type(), from[first + i]);
    return;
  }
  note_write(offset, count * size);
  std::memcpy(&memory_.bytes_[offset], &from.bytes()[first * size], count * size);
  if (memory_.has_marks() || from.has_leeway()) {
    for (std::size_t i = 0; i < count; ++i) {
      store_leeway(offset + i * size, from.type(), from.leeway(first + i));
    }
  }
}

Element Memory::Transfer::read(std::uint64_t offset, Type type) {
  const std::uint32_t size = size_of(type);
  if (!in_bounds(offset, size)) {
    stray("reads", offset, size);
    return {};
  }
  note_read(offset, size);
  return {read_bits(&memory_.bytes_[offset], size), load_leeway(offset, type)};
}

void Memory::Transfer::write(std::uint64_t offset, Type type, const Element& element) {
  const std::uint32_t size = size_of(type);
  if (!in_bounds(offset, size)) return stray("writes", offset, size);
  note_write(offset, size);
  write_bits(&memory_.bytes_[offset], size, element.bits);
  store_leeway(offset, type, element.leeway);
}

bool Memory::Transfer::in_bounds(std::uint64_t offset, std::uint64_t size) const {
  return offset <= memory_.bytes_.size() && size <= memory_.bytes_.size() - offset;
}

void Memory::Transfer::stray(std::string_view verb, std::uint64_t offset,
                             std::uint32_t size) const {
  if (robust_) return;
  context_.report(Rule::out_of_bounds,
                  fmt::format("{} bytes {} to {} of {}, which has {}", verb, offset,
                              offset + size - 1, memory_.name_, memory_.bytes_.size()));
}

void Memory::Transfer::note_read(std::uint64_t offset, std::uint64_t size) {
  if (!memory_.races_) return;
  if (const auto conflict = memory_.races_->read(access_, offset, size)) report(*conflict, "reads");
}

void Memory::Transfer::note_write(std::uint64_t offset, std::uint64_t size) {
  const auto conflict = memory_.races_.value().write(access_, offset, size);
  if (conflict) report(*conflict, "writes");
}

void Memory::Transfer::report(const RaceDetector::Conflict& conflict, std::string_view verb) const {
  if (conflict.id == access_) {
    return context_.report(Rule::overlapping_store, fmt::format("two elements go to byte {} of {}",
                                                                conflict.offset, memory_.name_));
  }
  const Access& other = conflict.access;
  const Agent& agent = context_.agent;
  const bool one_subgroup = other.agent.workgroup == agent.workgroup &&
                            other.agent.subgroup == agent.subgroup && agent.subgroup != Agent::all;
  context_.report(
      one_subgroup ? Rule::data_race_in_subgroup : Rule::data_race,
      fmt::format("{} byte {} of {}, which {} {} with no barrier between", verb, conflict.offset,
                  memory_.name_, context_.describe(other.site, other.agent),
                  conflict.wrote ? "wrote" : "read"));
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
  if (leeway.undefined) memory_.undefined_.resize(memory_.bytes_.size());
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
