// Which bits of an allocation are undefined, and where they came from.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "emulator/memory/access.h"
#include "emulator/memory/zeroed.h"
#include "emulator/numeric/format.h"

namespace coopref {

/// Memory has the documentation. Threads may use different bytes at once.
class Definedness {
 public:
  Definedness(std::uint64_t size, bool defined);

  bool complete() const { return undefined_bytes_.load(std::memory_order_acquire) == 0; }

  // These need an allocation that is not complete.
  Bits undefined_bits(std::uint64_t offset, std::uint32_t size) const;
  bool is_defined(std::uint64_t offset, std::uint64_t size) const;
  template <class Offset>
  LaneSet undefined_lanes(std::uint64_t start, const LaneRow<Offset>& row) const;
  void define(std::uint64_t offset, std::uint64_t size);
  template <class Offset>
  void define(std::uint64_t start, const LaneRow<Offset>& row);

  std::optional<std::uint32_t> origin(std::uint64_t offset, std::uint32_t size) const;
  void set(std::uint64_t offset, std::uint32_t size, Bits undefined,
           std::optional<std::uint32_t> origin);
  void reset();

  /// The state of some bytes. An empty vector stands for zeros.
  struct Saved {
    Bytes flips;
    std::vector<std::uint32_t> origins;
  };
  Saved save(std::uint64_t offset, std::uint64_t size) const;
  /// No other thread may be at work.
  void restore(std::uint64_t offset, std::uint64_t size, const Saved& saved);
  std::uint64_t undefined_bytes() const { return undefined_bytes_; }
  void restore_undefined_bytes(std::uint64_t count) { undefined_bytes_ = count; }

 private:
  /// Returns how many of the bytes were undefined.
  std::uint64_t mark_defined(std::uint64_t offset, std::uint64_t size);

  std::uint64_t size_;
  Bits initial_;                   // all ones if the allocation starts undefined
  Zeroed<std::uint8_t> flips_;     // a bit for each bit that is no longer as it started
  Zeroed<std::uint32_t> origins_;  // for each byte, a site plus 1
  std::once_flag first_undefined_store_;
  std::atomic<bool> has_origins_ = false;
  std::atomic<std::uint64_t> undefined_bytes_;
};

}  // namespace coopref
