#include "emulator/memory/definedness.h"

namespace coopref {
namespace {

/// Up to 8 bytes, which need not be a power of two.
Bits load_word(const std::uint8_t* from, std::uint32_t size) {
  if (std::has_single_bit(size)) return read_bits(from, size);
  Bits word = 0;
  std::memcpy(&word, from, size);
  return word;
}

std::uint32_t nonzero_bytes(Bits word) {
  constexpr Bits ones = 0x0101010101010101, low = 0x7F * ones;
  return ((((word & low) + low) | word) >> 7 & ones) * ones >> 56;
}

}  // namespace

Definedness::Definedness(std::uint64_t size, bool defined)
    : size_(size), initial_(defined ? 0 : ~Bits{0}), undefined_bytes_(defined ? 0 : size) {
  if (!defined) flips_ = make_zeroed<std::uint8_t>(size);
}

Bits Definedness::undefined_bits(std::uint64_t offset, std::uint32_t size) const {
  return load_word(&flips_[offset], size) ^ (initial_ >> (64 - 8 * size));
}

bool Definedness::is_defined(std::uint64_t offset, std::uint64_t size) const {
  Bits undefined = 0;
  for (; size >= 8; size -= 8, offset += 8) undefined |= undefined_bits(offset, 8);
  return undefined == 0 && (size == 0 || undefined_bits(offset, size) == 0);
}

template <class Offset>
LaneSet Definedness::undefined_lanes(std::uint64_t start, const LaneRow<Offset>& row) const {
  LaneSet lanes = 0;
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    const std::uint64_t offset = start + row.offsets[lane];
    if (row.size == 4 ? undefined_bits(offset, 4) != 0 : !is_defined(offset, row.size))
      lanes |= only_lane(lane);
  });
  return lanes;
}
template LaneSet Definedness::undefined_lanes(std::uint64_t, const LaneRow<std::uint32_t>&) const;
template LaneSet Definedness::undefined_lanes(std::uint64_t, const LaneRow<std::uint64_t>&) const;

inline std::uint64_t Definedness::mark_defined(std::uint64_t offset, std::uint64_t size) {
  std::uint64_t count = 0;
  for (std::uint32_t step = 0; size != 0; size -= step, offset += step) {
    step = size >= 8 ? 8 : std::bit_floor(size);
    const Bits undefined = undefined_bits(offset, step);
    if (undefined == 0) continue;
    count += nonzero_bytes(undefined);
    write_bits(&flips_[offset], step, initial_);
  }
  return count;
}

void Definedness::define(std::uint64_t offset, std::uint64_t size) {
  if (const std::uint64_t count = mark_defined(offset, size)) undefined_bytes_ -= count;
}

template <class Offset>
void Definedness::define(std::uint64_t start, const LaneRow<Offset>& row) {
  std::uint64_t count = 0;
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    count += mark_defined(start + row.offsets[lane], row.size);
  });
  if (count != 0) undefined_bytes_ -= count;
}
template void Definedness::define(std::uint64_t, const LaneRow<std::uint32_t>&);
template void Definedness::define(std::uint64_t, const LaneRow<std::uint64_t>&);

std::optional<std::uint32_t> Definedness::origin(std::uint64_t offset, std::uint32_t size) const {
  if (!has_origins_) return std::nullopt;
  for (const std::uint64_t end = offset + size; offset < end; ++offset) {
    if (undefined_bits(offset, 1) == 0) continue;
    return origins_[offset] == 0 ? std::nullopt : std::optional(origins_[offset] - 1);
  }
  return std::nullopt;
}

void Definedness::set(std::uint64_t offset, std::uint32_t size, Bits undefined,
                      std::optional<std::uint32_t> origin) {
  undefined &= ~Bits{0} >> (64 - 8 * size);
  if (undefined == 0) {
    if (!complete()) define(offset, size);
    return;
  }
  std::call_once(first_undefined_store_, [&] {
    if (!flips_) flips_ = make_zeroed<std::uint8_t>(size_);
    origins_ = make_zeroed<std::uint32_t>(size_);
    has_origins_ = true;
  });
  undefined_bytes_ +=
      std::uint64_t{nonzero_bytes(undefined)} - nonzero_bytes(undefined_bits(offset, size));
  const Bits flips = undefined ^ initial_;
  std::memcpy(&flips_[offset], &flips, size);
  std::fill_n(&origins_[offset], size, origin ? *origin + 1 : 0);
}

void Definedness::reset() {
  restore(0, size_, {});
  undefined_bytes_ = initial_ & size_;
}

Definedness::Saved Definedness::save(std::uint64_t offset, std::uint64_t size) const {
  const auto unless_zeros = [&]<class T>(const Zeroed<T>& array) {
    const T *first = &array[offset], *end = first + size;
    return std::all_of(first, end, std::logical_not()) ? std::vector<T>() : std::vector(first, end);
  };
  Saved saved;
  if (initial_ != 0 || has_origins_) saved.flips = unless_zeros(flips_);
  if (has_origins_) saved.origins = unless_zeros(origins_);
  return saved;
}

void Definedness::restore(std::uint64_t offset, std::uint64_t size, const Saved& saved) {
  const auto put_back = [&](const auto& array, const auto& values) {
    if (!array) return;
    if (values.empty()) std::fill_n(&array[offset], size, 0);
    std::ranges::copy(values, &array[offset]);
  };
  put_back(flips_, saved.flips);
  put_back(origins_, saved.origins);
}

}  // namespace coopref
