// The steps that each active lane takes with its own values.
#pragma once

#include <vector>

#include "emulator/matrix/scalar_function.h"
#include "emulator/memory/access.h"
#include "emulator/simt/matrix_value.h"

namespace coopref::simt {

// Registers.

struct Compute {
  ScalarFunction function;
  Register result;
  std::array<Scalar, 4> operands;
  /// For a float result that may be the first infinity or NaN: the formats of the float operands.
  std::optional<std::array<std::optional<Type>, 4>> watched;
};

struct Copy {
  Register to;
  Range from;
  bool has_matrices = false;
};

/// Gives registers the value of a variable that nothing has written.
struct Undefine {
  Range variable;
};

/// Copies one of two matrices.
struct ChooseMatrix {
  Register result, condition, yes, no;
};

// Pointers, which have 64 bits.

/// A pointer into memory holds the memory's number above a biased offset, so that one that strays
/// in either direction still names its memory. An address without a number is the host's own.
struct Address {
  static constexpr int offset_bits = 48;
  static constexpr Bits bias = Bits{1} << (offset_bits - 1);

  static constexpr Bits of(std::size_t memory) { return (Bits{memory + 1} << offset_bits) + bias; }
  static constexpr bool is_numbered(Bits address) { return address >> offset_bits != 0; }
  static constexpr std::size_t memory(Bits address) { return (address >> offset_bits) - 1; }
  static constexpr std::uint64_t offset(Bits address) { return address % (2 * bias) - bias; }
};

/// A pointer into registers holds a register, and may hold a component of the matrix in it.
struct RegisterAddress {
  static constexpr Bits component_step = Bits{1} << 32;

  static constexpr Register first(Bits address) { return static_cast<Register>(address); }
  static constexpr std::optional<std::uint32_t> component(Bits address) {
    if (address < component_step) return std::nullopt;
    return static_cast<std::uint32_t>(address / component_step - 1);
  }
};

/// base + displacement + index * stride, with a signed index.
struct Index {
  Register result, base;
  Scalar index;
  Bits stride, displacement;
  std::uint32_t length;  // 0 where only the end of the memory bounds the index
  bool in_registers;
  const MatrixKind* matrix;  // if the index picks a component of one
};

struct LoadRegisters {
  Range result;
  Register pointer;
  bool has_matrices;
};

struct StoreRegisters {
  Register pointer;
  Range value;
  bool has_matrices;
};

// Memory.

struct MemoryOperand {
  Register pointer;
  Storage storage;
  std::uint32_t alignment = 1;
  Coherence coherence;
  bool robust = false;  // stray reads give zero, and stray writes are dropped
};

/// Scalars with no padding between them, which are checked together.
struct Run {
  static constexpr std::uint32_t max_size = 64;

  struct Field {
    Scalar value;          // of whole bytes
    std::uint32_t offset;  // in the run
  };

  std::uint64_t offset;  // from the pointer
  std::uint32_t size;
  std::vector<Field> fields;
};

struct Load {
  MemoryOperand at;
  std::vector<Run> runs;
  std::uint64_t extent;  // the bytes from the pointer to the end of the last run
  /// For a load that always gives the same value: a register that tells which lanes have it.
  std::optional<Register> done;
  /// The region that the pointer came from, if that is known. It may have strayed since.
  std::optional<std::size_t> region;
};

struct Store {
  MemoryOperand at;
  std::vector<Run> runs;
  std::uint64_t extent;
};

/// The number of whole elements between `offset` and the end of the pointer's memory.
struct ArrayLength {
  Scalar result;
  Register pointer;
  std::uint64_t offset, stride;
};

struct Atomic {
  enum class Kind : std::uint8_t { load, store, exchange, compare_exchange, update };

  Kind kind;
  MemoryOperand at;
  ScalarFunction update;  // from the old value and the operand; every kind takes its type
  std::optional<Register> result;
  Register operand, comparator;
  Semantics semantics, if_unequal;
};

struct Fence {
  Semantics semantics;
};

/// It waits for the active lanes only.
struct SubgroupBarrier {
  Semantics semantics;
};

// Across lanes.

/// Each lane reads another's registers.
struct Shuffle {
  enum class Source : std::uint8_t {
    first,      // the first active lane
    broadcast,  // the operand, which must be uniform
    given,      // the operand
    exclusive_or,
    below,
    above,
    quad_swap,
    in_quad,
    rotated,  // by the operand, which must be uniform, within a cluster
  };

  Source source;
  Register result;
  Range value;
  Scalar operand;
  std::uint32_t cluster;
};

struct ReduceLanes {
  enum class Span : std::uint8_t { cluster, inclusive, exclusive };

  Span span;
  ScalarFunction combine;
  Bits identity;
  Register result, value;
  std::uint32_t cluster;
};

/// 64 bits, one for each active lane whose condition holds.
struct Ballot {
  Register result, condition;
};

// Control.

/// The number of a place in the code, which may be named before it is known.
using Label = std::uint32_t;

struct Function {
  Label entry, exit;
  std::vector<Range> parameters;
  Range result;
};

struct Jump {
  Label target;
};

/// `join` is the first place that all its paths reach.
struct Branch {
  Register condition;
  Label yes, no, join;
};

struct Switch {
  Scalar selector;
  std::vector<std::pair<Bits, Label>> cases;  // sorted
  Label otherwise, join;
};

struct Call {
  Label entry;
};

struct Return {};

/// Stands where paths join. `chosen` are the values that depend on the path taken.
struct JoinPaths {
  Label join;
  Range chosen;
};

/// Reaching it breaks a rule.
struct Violation {
  Breach breach;
};

/// Records that the instructions with these of the program's inexactnesses have run.
struct Visit {
  std::uint32_t first, count;
  std::optional<Register> done;  // as in Load
};

}  // namespace coopref::simt
