// A buffer or a shared array that checks bounds, definedness and races on every access.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "emulator/matrix/context.h"
#include "emulator/matrix/element.h"
#include "emulator/matrix/race_detector.h"

namespace coopref {

/// A byte of a stored element that has leeway.
struct StoredLeeway {
  float bound = 0;
  bool any_zero = false, any_nan = false;
  Type type = Type::u8;
  std::uint8_t position = 0;  // of this byte in its element

  Leeway leeway() const { return {bound, any_zero, any_nan}; }
};

class Memory {
 public:
  enum class Writable : bool { no, yes };

  /// A buffer with these contents. One that nothing writes needs no record of accesses.
  Memory(std::string name, Bytes contents, Writable writable = Writable::yes);
  /// Memory whose contents are undefined, unless it is zeroed.
  Memory(std::string name, Storage storage, std::size_t size, bool zeroed = false);

  const std::string& name() const { return name_; }
  Storage storage() const { return storage_; }
  const Bytes& bytes() const { return bytes_; }
  Bytes take_bytes() && { return std::move(bytes_); }
  bool writable() const { return races_.has_value(); }

  /// Makes each Transfer exclude the others, so that workgroups may run on several threads.
  void share_between_threads() { mutex_ = std::make_shared<std::mutex>(); }

  /// The leeway of an element that lies whole at `offset` as it was stored, if it has any.
  const StoredLeeway* leeway_at(std::size_t offset) const;

  /// One operation's reads or writes. They all count as made at once, by the context's agent,
  /// whose lane may change between them.
  class Transfer {
   public:
    /// Robust access covers strided and scalar accesses; no text extends it to tensors.
    enum class Robustness : bool { never, if_enabled };

    Transfer(Context& context, Memory& memory, Robustness robustness = Robustness::if_enabled);

    /// Between the bytes at `offset` and `count` consecutive elements from `first` on.
    void read(std::uint64_t offset, Elements& to, std::size_t first, std::size_t count);
    void write(std::uint64_t offset, const Elements& from, std::size_t first, std::size_t count);

    Element read(std::uint64_t offset, Type type);
    void write(std::uint64_t offset, Type type, const Element& element);

    /// The usual case at once: these bytes, to be read or overwritten with plain values. Null
    /// where some are stray or have leeway; those go element by element.
    const std::uint8_t* read_plain(std::uint64_t offset, std::uint64_t size) {
      if (!in_bounds(offset, size) || !memory_.is_plain(offset, size)) return nullptr;
      note(Kind::read, offset, size);
      return memory_.bytes_.data() + offset;
    }
    std::uint8_t* write_plain(std::uint64_t offset, std::uint64_t size);

    /// From now on, its reads and writes do not race with other atomic ones.
    void make_atomic() { atomic_ = true; }

   private:
    using Kind = RaceDetector::Kind;

    bool in_bounds(std::uint64_t offset, std::uint64_t size) const {
      return offset <= memory_.bytes_.size() && size <= memory_.bytes_.size() - offset;
    }
    void stray(std::string_view verb, std::uint64_t offset, std::uint32_t size) const;
    void note(Kind kind, std::uint64_t offset, std::uint64_t size) {
      if (detects_races_) detect_races(kind, offset, size);
    }
    void detect_races(Kind kind, std::uint64_t offset, std::uint64_t size);
    void report(const RaceDetector::Conflict& conflict, std::string_view verb) const;
    Leeway load_leeway(std::uint64_t offset, Type type) const;
    void store_leeway(std::uint64_t offset, Type type, const Leeway& leeway);

    Context& context_;
    Memory& memory_;
    std::unique_lock<std::mutex> lock_;
    bool robust_, detects_races_, atomic_ = false;
    std::array<RaceDetector::AccessId, 2> accesses_{};  // of its reads and of its writes
  };

 private:
  bool is_plain(std::uint64_t offset, std::uint64_t size) const {
    return leeways_.empty() && (undefined_.empty() || is_defined(offset, size));
  }
  bool is_defined(std::uint64_t offset, std::uint64_t size) const;

  std::string name_;
  Storage storage_;
  Bytes bytes_;
  std::optional<RaceDetector> races_;
  // One entry for each byte, or none while no byte needs one.
  std::vector<std::uint8_t> undefined_;
  std::vector<StoredLeeway> leeways_;
  std::shared_ptr<std::mutex> mutex_;
};

/// An entry of an array of scalars or vectors, where a matrix starts.
struct Pointer {
  Memory& memory;
  std::uint64_t offset;      // in bytes
  std::uint32_t entry_size;  // in bytes; strides count entries
  bool from_binding = true;  // robust access does not cover buffer addresses

  Memory::Transfer::Robustness robustness() const {
    return static_cast<Memory::Transfer::Robustness>(from_binding);
  }
};

}  // namespace coopref
