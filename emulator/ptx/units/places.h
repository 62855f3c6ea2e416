// From addresses in any state space to bytes of a Memory.
#pragma once

#include "emulator/ptx/units/cluster.h"

namespace coopref::ptx {

/// The bytes that a range of addresses stands for.
struct Area {
  Memory* memory = nullptr;
  Bits start = 0;
  std::uint64_t size = 0;
  Buffer* buffer = nullptr;      // of global memory
  Block* owner = nullptr;        // of shared memory
  std::uint32_t lane_pitch = 0;  // of local memory, where each thread has its own

  bool holds(Bits address, std::uint64_t count) const {
    return address - start <= size && count <= size - (address - start);
  }
};

struct Location {
  Area area;
  std::uint64_t offset;

  Memory& memory() const { return *area.memory; }
  std::uint8_t* data() const { return area.memory->data() + offset; }
};

/// The accesses of some lanes to one area.
struct Row {
  Area area;
  Mask lanes;
  std::uint32_t size;
  std::array<std::uint64_t, warp_size> offsets;

  Memory& memory() const { return *area.memory; }
  std::uint8_t* data(std::uint32_t lane) const { return area.memory->data() + offsets[lane]; }
  LaneRow<std::uint64_t> view() const { return {lanes, offsets.data(), size}; }

  // In `values`, each lane's bytes start `pitch` after the last lane's.
  void read(std::uint8_t* values, std::uint32_t pitch) const;
  /// The bytes become defined.
  void write(const std::uint8_t* values) const;
};

struct Extent {
  std::uint64_t size;
  std::uint32_t alignment;
  bool writes;
};

/// A generic address, which must be defined.
Bits address_in(const Warp& w, const AddressOperand& at, std::uint32_t lane);
/// Reports an access that is misaligned, or that strays. Then it has no place.
std::optional<Location> locate(Warp& w, std::uint32_t lane, Bits address, const Extent& extent);
/// The same for an address that must be in shared memory. A stray one ends the run.
Location locate_shared(Warp& w, std::uint32_t lane, const AddressOperand& at, const Extent& extent);

/// Takes the lanes of an instruction apart by the areas that they access.
class Rows {
 public:
  Rows(Warp& w, const AddressOperand& at, Mask lanes, const Extent& extent);

  /// Null after the last.
  const Row* next();
  /// The lanes that have been reported and left out.
  Mask strays() const { return strays_; }

 private:
  Warp& w_;
  Extent extent_;
  Mask rest_, strays_ = 0;
  std::array<Bits, warp_size> addresses_;
  Row row_;
};

// These tell the RaceChecker of an event, if races can happen there.
void watch_row(Warp& w, const Event& event, const Row& row, const std::uint8_t* values = nullptr);
void watch_runs(Warp& w, const Event& event, const Area& area,
                std::span<const std::uint64_t> offsets, std::uint32_t size,
                const std::uint8_t* values = nullptr);
inline void watch_run(Warp& w, const Event& event, const Location& at, std::uint32_t size,
                      const std::uint8_t* values = nullptr) {
  watch_runs(w, event, at.area, {&at.offset, 1}, size, values);
}

/// Moves bytes with their undefined bits.
void copy_bytes(Warp& w, Memory& to, std::uint64_t to_offset, const Memory& from,
                std::uint64_t from_offset, std::uint64_t size);
/// Updates one element, and gives its old value.
simt::LaneValue update_element(Warp& w, const Update& update, Memory& memory, std::uint64_t offset,
                               const simt::LaneValue& operand,
                               const simt::LaneValue& comparator = {});

/// The XOR of TMA and wgmma, on a shared address (ISA 5.5.7). A width of 16 changes nothing.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t width,
                                 std::uint32_t first_line = 0) {
  return address ^ (((address >> 7) - first_line) & (width / 16 - 1)) << 4;
}

}  // namespace coopref::ptx
