// A buffer or a shared array that checks bounds, definedness and races on every access.
#pragma once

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
  /// Memory whose contents are undefined.
  Memory(std::string name, Storage storage, std::size_t size);

  const std::string& name() const { return name_; }
  Storage storage() const { return storage_; }
  const Bytes& bytes() const { return bytes_; }

  /// The leeway of an element that lies whole at `offset` as it was stored, if it has any.
  const StoredLeeway* leeway_at(std::size_t offset) const;

  /// One operation's reads or writes. They all count as made at once, by the context's agent.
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

   private:
    bool in_bounds(std::uint64_t offset, std::uint64_t size) const;
    void stray(std::string_view verb, std::uint64_t offset, std::uint32_t size) const;
    void note_read(std::uint64_t offset, std::uint64_t size);
    void note_write(std::uint64_t offset, std::uint64_t size);
    void report(const RaceDetector::Conflict& conflict, std::string_view verb) const;
    Leeway load_leeway(std::uint64_t offset, Type type) const;
    void store_leeway(std::uint64_t offset, Type type, const Leeway& leeway);

    Context& context_;
    Memory& memory_;
    bool robust_;
    RaceDetector::AccessId access_ = 0;
  };

 private:
  bool has_marks() const { return !undefined_.empty() || !leeways_.empty(); }

  std::string name_;
  Storage storage_;
  Bytes bytes_;
  std::optional<RaceDetector> races_;
  // One entry for each byte, or none while no byte needs one.
  std::vector<std::uint8_t> undefined_;
  std::vector<StoredLeeway> leeways_;
};

/// An entry of an array of scalars or vectors, where a matrix starts.
struct Pointer {
  Memory& memory;
  std::uint64_t offset;      // in bytes
  std::uint32_t entry_size;  // in bytes; strides count entries
};

}  // namespace coopref
