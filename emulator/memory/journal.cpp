#include "emulator/memory/journal.h"

namespace coopref {

Journal::Journal(std::span<std::uint8_t> bytes, Definedness& definedness)
    : bytes_(bytes),
      definedness_(definedness),
      undefined_bytes_(definedness.undefined_bytes()),
      is_kept_(make_zeroed<bool>(bytes.size() / page_size + 1)) {}

void Journal::keep_page(std::uint64_t page) {
  const std::scoped_lock lock(mutex_);
  const std::atomic_ref is_kept(is_kept_[page]);
  if (is_kept) return;
  const std::uint64_t offset = page * page_size;
  const auto bytes = bytes_.subspan(offset, std::min(page_size, bytes_.size() - offset));
  pages_.push_back({offset, {bytes.begin(), bytes.end()}, definedness_.save(offset, bytes.size())});
  is_kept = true;
}

void Journal::roll_back() {
  for (const Page& page : pages_) {
    std::ranges::copy(page.bytes, &bytes_[page.offset]);
    definedness_.restore(page.offset, page.bytes.size(), page.definedness);
  }
  definedness_.restore_undefined_bytes(undefined_bytes_);
}

}  // namespace coopref
