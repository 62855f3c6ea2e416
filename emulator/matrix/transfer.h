// Moves elements to and from memory, and checks bounds, definedness and races on the way.
#pragma once

#include "emulator/matrix/context.h"
#include "emulator/matrix/element.h"

namespace coopref {

/// One operation's reads or writes. They all count as made at once, by the context's agent.
class Transfer {
 public:
  /// Robust access covers strided and scalar accesses; no text extends it to tensors.
  enum class Robustness : bool { never, if_enabled };

  Transfer(Context& context, Memory& memory, Robustness robustness = Robustness::if_enabled);

  /// Between the bytes at `offset` and `count` consecutive elements from `first` on.
  void read(std::uint64_t offset, Elements& to, std::size_t first, std::size_t count);
  void write(std::uint64_t offset, const Elements& from, std::size_t first, std::size_t count);
  /// Between these lines and all the elements.
  void read(const Lines& lines, Elements& to);
  void write(const Lines& lines, const Elements& from);

  Element read(std::uint64_t offset, Type type);
  void write(std::uint64_t offset, Type type, const Element& element);

 private:
  /// The usual case, at once. They do nothing where some bytes are stray or have tolerance.
  bool read_plain(const Lines& lines, std::uint8_t* to);
  bool write_plain(const Lines& lines, const std::uint8_t* from);

  bool in_bounds(const Lines& lines) const;
  void stray(std::string_view verb, std::uint64_t offset, std::uint32_t size) const;
  void note_read(const Lines& lines);
  void note_write(const Lines& lines, const std::uint8_t* values);
  Tolerance load_tolerance(std::uint64_t offset, Type type) const;
  void store_tolerance(std::uint64_t offset, Type type, const Tolerance& tolerance);

  Context& context_;
  Memory& memory_;
  RaceDetector* races_;
  bool robust_;
  Coherence coherence_;  // a decoder's loads may change the context's
  std::uint32_t tile_, store_ = 0;
};

/// An entry of an array of scalars or vectors, where a matrix starts.
struct Pointer {
  Memory& memory;
  std::uint64_t offset;      // in bytes
  std::uint32_t entry_size;  // in bytes; strides count entries
  bool from_binding = true;  // robust access does not cover buffer addresses

  Transfer::Robustness robustness() const {
    return static_cast<Transfer::Robustness>(from_binding);
  }
};

}  // namespace coopref
