// A module made ready to run: specialized, checked against a profile, and lowered to closures.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "emulator/spirv/registers.h"

namespace coopref::spirv {

class Subgroup;

/// Does a part of one instruction for the active lanes of a subgroup.
using Step = std::function<void(Subgroup&)>;

/// The number of a place in the code, which may be named before it is known.
using Label = std::uint32_t;

struct Range {
  Cell first = 0;
  std::uint32_t count = 0;
};

struct Function {
  Label entry, exit;
  std::vector<Range> parameters;
  Range result;
};

/// Memory that a variable of the module names.
struct Resource {
  enum class Kind : std::uint8_t { binding, push, shared };

  Kind kind;
  std::string name;
  const DataType* type;
  std::uint32_t set = 0, binding = 0;
  bool uniform = false;  // a uniform buffer, not a storage buffer
  bool zeroed = false;   // shared memory with an initializer
  bool written = false;  // by an instruction whose pointer is known to come from it
};

/// A pointer into memory holds the memory's number above a biased offset, so that one that strays
/// in either direction still names its memory. Buffer addresses are such pointers.
struct Address {
  static constexpr int offset_bits = 48;
  static constexpr Bits bias = Bits{1} << (offset_bits - 1);

  static constexpr Bits of(std::size_t memory) { return (Bits{memory + 1} << offset_bits) + bias; }
  static constexpr std::size_t memory(Bits address) { return (address >> offset_bits) - 1; }
  static constexpr std::uint64_t offset(Bits address) { return address % (2 * bias) - bias; }
};

/// A pointer into registers holds a cell, and may hold a component of the matrix in it.
struct RegisterAddress {
  static constexpr Bits component_step = Bits{1} << 32;

  static constexpr Cell cell(Bits address) { return static_cast<Cell>(address); }
  static constexpr std::optional<std::uint32_t> component(Bits address) {
    if (address < component_step) return std::nullopt;
    return static_cast<std::uint32_t>(address / component_step - 1);
  }
};

/// Why an instruction's result may differ from a device's bits.
enum class Caveat : std::uint8_t {
  none,
  approximation,
  fusion,
  order,
  lane_layout,
  summation,
  atomic_order,
};
constexpr auto names(Caveat) {
  return name_list("", "devices approximate it", "a compiler may fuse or reorder it",
                   "the device chooses the order", "the profile has no measured lane layout",
                   "the profile has no evidence for the summation",
                   "the device chooses the order of atomics");
}

struct Program {
  struct Operation {
    Step step;
    std::uint32_t site;
  };
  struct Specialized {
    Bits bits;
    std::uint32_t size;
  };
  /// A store to a variable that is known before the run.
  struct Assignment {
    std::uint32_t position;
    Range variable;
  };

  std::vector<Operation> code;           // starts at 0; blocks lie in structured order
  std::vector<std::uint32_t> positions;  // by Label
  std::vector<Assignment> assignments;
  std::vector<Register> image;  // the registers at the start, with the constants

  std::vector<Resource> resources;                   // by the number in an Address
  std::map<std::uint32_t, Specialized> specialized;  // the constants that were given, by SpecId
  std::string entry_point;
  std::array<std::uint32_t, 3> local_size{};
  Launch launch;
  std::vector<MulAddRequest> products;  // of all multiply-adds, whether they run or not
  bool has_buffer_atomics = false;
  std::vector<std::pair<std::uint32_t, Breach>> breaches;  // that declarations make, with sites
  std::vector<std::string> warnings;

  // The steps refer to these.
  std::deque<DataType> types;
  std::deque<Function> functions;

  std::uint32_t invocations() const { return local_size[0] * local_size[1] * local_size[2]; }
};

}  // namespace coopref::spirv
