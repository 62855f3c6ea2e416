// Storage that a thread keeps for its next dispatch.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace coopref::simt {

/// The heap would give large blocks back to the system, and a short dispatch would then spend its
/// time on page faults. The bytes have no values.
class RecycledBytes {
 public:
  explicit RecycledBytes(std::size_t size) : size_(size) {
    if (auto kept = spare().blocks.extract(size)) {
      spare().size -= size;
      bytes_ = std::move(kept.mapped());
    } else {
      bytes_ = std::make_unique_for_overwrite<std::uint8_t[]>(size);
    }
  }
  RecycledBytes(RecycledBytes&&) = default;
  ~RecycledBytes() {
    constexpr std::size_t most_kept = 64 << 20;
    if (!bytes_ || size_ > most_kept) return;
    if (spare().size + size_ > most_kept) spare() = {};
    spare().size += size_;
    spare().blocks.emplace(size_, std::move(bytes_));
  }

  std::uint8_t* data() const { return bytes_.get(); }
  std::size_t size() const { return size_; }

 private:
  struct Spare {
    std::multimap<std::size_t, std::unique_ptr<std::uint8_t[]>> blocks;
    std::size_t size = 0;
  };
  static Spare& spare() {
    thread_local Spare own;
    return own;
  }

  std::size_t size_;
  std::unique_ptr<std::uint8_t[]> bytes_;
};

}  // namespace coopref::simt
