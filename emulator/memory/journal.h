// The pages of an allocation as they were before they were first written.
#pragma once

#include <span>

#include "emulator/memory/definedness.h"

namespace coopref {

class Journal {
 public:
  Journal(std::span<std::uint8_t> bytes, Definedness& definedness);

  /// Threads may call this at once.
  void keep(std::uint64_t offset, std::uint64_t size) {
    for (std::uint64_t page = offset / page_size; page * page_size < offset + size; ++page) {
      if (!std::atomic_ref(is_kept_[page]).load(std::memory_order_acquire)) keep_page(page);
    }
  }
  void roll_back();

 private:
  static constexpr std::uint64_t page_size = 4096;

  struct Page {
    std::uint64_t offset;
    Bytes bytes;
    Definedness::Saved definedness;
  };

  void keep_page(std::uint64_t page);

  std::span<std::uint8_t> bytes_;
  Definedness& definedness_;
  std::uint64_t undefined_bytes_;
  Zeroed<bool> is_kept_;
  std::mutex mutex_;
  std::vector<Page> pages_;
};

}  // namespace coopref
