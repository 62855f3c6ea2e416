// The memory that kernels can reach: the device's own, and what the host shares with it.
#pragma once

#include <map>

#include "drivers/cuda/api.h"
#include "emulator/ptx/kernel.h"

namespace coopref::cuda {

/// Device memory has addresses that the host cannot use, as on a GPU. They are never used twice and
/// have gaps between them, so that a stale or stray pointer meets no other allocation.
class Heap {
 public:
  enum class Kind : std::uint8_t { device, variable, managed, pinned, registered };

  struct Block {
    std::uint64_t address, number;
    Kind kind;
    std::shared_ptr<void> pages;  // null if they are the program's own
    Memory memory;
  };

  /// With `checks`, device memory starts undefined.
  Heap(std::uint64_t capacity, bool checks) : available_(capacity), checks_(checks) {}

  /// `name` is for a module's variable.
  Block& allocate(Kind kind, std::uint64_t size, const std::string& name = "");
  void add_host_range(void* start, std::uint64_t size);
  void free(std::uint64_t address, std::initializer_list<Kind> kinds);
  /// Leaves only the modules' variables.
  void reset();

  /// The block that holds this byte, or null.
  Block* find(std::uint64_t address);
  std::vector<ptx::Allocation> allocations();
  std::uint64_t available() const { return available_; }

  /// Either side may be any memory of the host. Undefined bits stay so on the device.
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t size);
  void fill(std::uint64_t to, Bits value, std::uint32_t value_size, std::uint64_t count);

 private:
  static constexpr std::uint64_t first_address = 0x2000'0000'0000, end_address = 0x4000'0000'0000;

  struct Range {
    std::uint8_t* data;
    Memory* memory = nullptr;  // only for the device's own
    std::uint64_t offset = 0;
  };
  Range range(std::uint64_t address, std::uint64_t size);

  std::map<std::uint64_t, Block> blocks_;
  std::uint64_t next_address_ = first_address, count_ = 0, available_;
  bool checks_;
};

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline void* pointer_to(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace coopref::cuda
