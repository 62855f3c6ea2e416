// A buffer or a shared array: its bytes, and which of their bits are defined.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emulator/memory/access.h"
#include "emulator/memory/journal.h"
#include "emulator/memory/tolerance.h"

namespace coopref {

class Touched;

/// A range of an allocation. Nothing here checks bounds, and nothing costs more for bytes that are
/// not touched. Threads may use different bytes at once.
class Memory {
 public:
  /// Reads of memory that nothing writes during a dispatch need no record.
  enum class Writable : bool { no, yes };
  enum class Defined : bool { no, yes };

  /// A buffer that owns these contents.
  Memory(std::string name, Bytes contents, Writable writable = Writable::yes);
  /// Memory that owns its bytes. They are undefined, unless it is zeroed.
  Memory(std::string name, Storage storage, std::size_t size, bool zeroed = false);
  /// A buffer on the caller's bytes, which must outlive it.
  static Memory in_place(std::string name, std::span<std::uint8_t> bytes,
                         Writable writable = Writable::yes, Defined defined = Defined::yes);
  /// A range of the same allocation. Ranges that overlap must be parts of one Memory, and all be
  /// writable if one is.
  Memory part(std::string name, std::uint64_t offset, std::uint64_t size, Writable writable) const;

  const std::string& name() const { return name_; }
  Storage storage() const { return storage_; }
  bool writable() const { return writable_; }
  std::uint8_t* data() const { return data_; }
  std::uint64_t size() const { return size_; }
  bool contains(std::uint64_t offset, std::uint64_t size) const {
    return offset <= size_ && size <= size_ - offset;
  }
  Bytes bytes() const { return {data_, data_ + size_}; }
  /// The contents of a whole allocation that owns them.
  Bytes take_bytes() &&;
  /// A number for a byte. Parts agree on it, and no other allocation has it.
  std::uint64_t location(std::uint64_t offset) const { return state_->location + start_ + offset; }

  // Definedness. A `size` that goes with `Bits` is at most 8.

  /// True if no bit of the allocation is undefined, so that the calls below can be left out.
  bool all_defined() const { return state_->definedness.complete(); }
  bool is_defined(std::uint64_t offset, std::uint64_t size) const {
    return all_defined() || state_->definedness.is_defined(start_ + offset, size);
  }
  Bits undefined_bits(std::uint64_t offset, std::uint32_t size) const {
    return all_defined() ? 0 : state_->definedness.undefined_bits(start_ + offset, size);
  }
  /// The lanes that read an undefined bit.
  template <class Offset>
  LaneSet undefined_lanes(const LaneRow<Offset>& row) const {
    return all_defined() ? 0 : state_->definedness.undefined_lanes(start_, row);
  }
  /// The site that was stored with the first undefined byte. There is none if nothing wrote it.
  std::optional<std::uint32_t> origin(std::uint64_t offset, std::uint32_t size) const {
    return state_->definedness.origin(start_ + offset, size);
  }
  void define(std::uint64_t offset, std::uint64_t size) {
    if (!all_defined()) state_->definedness.define(start_ + offset, size);
  }
  template <class Offset>
  void define(const LaneRow<Offset>& row) {
    if (!all_defined()) state_->definedness.define(start_, row);
  }
  /// Makes these bits undefined, and the others of these bytes defined.
  void set_undefined(std::uint64_t offset, std::uint32_t size, Bits undefined,
                     std::optional<std::uint32_t> origin) {
    state_->definedness.set(start_ + offset, size, undefined, origin);
  }
  /// Gives an allocation that owns its bytes the zeros and the definedness that it started with.
  void reset();

  // Taking writes back, so that a dispatch that ran on several threads can run again on one.

  /// From now on `will_write` keeps what it is about to lose. This covers the whole allocation.
  void checkpoint() { state_->journal.emplace(state_->bytes, state_->definedness); }
  /// Must precede each change of bytes or definedness, if there is a checkpoint.
  void will_write(std::uint64_t offset, std::uint64_t size) {
    if (state_->journal) state_->journal->keep(start_ + offset, size);
  }
  template <class Offset>
  void will_write(const LaneRow<Offset>& row) {
    if (!state_->journal) return;
    for_each_lane(row.lanes, [&](std::uint32_t lane) {
      state_->journal->keep(start_ + row.offsets[lane], row.size);
    });
  }
  /// Both end the checkpoint, if there is one.
  void roll_back();
  void commit() { state_->journal.reset(); }

  /// If set, the race detector notes there which bytes of this range are touched.
  Touched* touched = nullptr;
  /// Whether the race detector must be told of its accesses.
  bool watched() const { return writable_ || touched; }

  /// One entry for each byte, or none while no byte needs one. Only cases have tolerance.
  std::vector<StoredTolerance> tolerances;
  /// The tolerance of an element that lies whole at `offset` as it was stored, if it has any.
  const StoredTolerance* tolerance_at(std::size_t offset) const;

 private:
  /// What the parts of an allocation share.
  struct State {
    State(Bytes contents, bool defined);
    State(std::span<std::uint8_t> borrowed, bool defined);

    Bytes owned;
    std::span<std::uint8_t> bytes;
    std::uint64_t location;
    Definedness definedness;
    std::optional<Journal> journal;
  };

  Memory(std::string name, Storage storage, Writable writable, std::shared_ptr<State> state);

  std::string name_;
  Storage storage_;
  bool writable_;
  std::shared_ptr<State> state_;
  std::uint8_t* data_;
  std::uint64_t start_ = 0, size_;
};

/// The buffers that 64-bit addresses can name.
class AddressSpace {
 public:
  struct Place {
    Memory* memory = nullptr;  // null if the address lies in no buffer
    std::uint64_t offset = 0;
  };

  /// The memory must outlive its entry, and overlap no other's addresses.
  void add(std::uint64_t address, Memory& memory) { buffers_[address] = &memory; }
  void remove(std::uint64_t address) { buffers_.erase(address); }
  /// The buffer that starts nearest below, so that a stray access can be told by how much it
  /// strays.
  Place find(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, Memory*> buffers_;
};

}  // namespace coopref
