// Vector loops over rows of registers, compiled once for each instruction set.
#pragma once

#include "emulator/matrix/scalar_function.h"
#include "emulator/simt/lanes.h"

namespace coopref::simt {

inline constexpr std::uint32_t usual_lanes = 32;

/// What a kernel needs to know of its step.
struct RowOperation {
  // Where the rows start, in words. A result of 64 bits goes on in the next row.
  std::uint32_t result = 0;
  std::array<std::uint32_t, 4> operands{};
  Word mask = ~0U;                               // of the result's bits
  Word width = 32;                               // of the first operand
  Word limit = 0, stride = 0, displacement = 0;  // of an index
  Word alignment = 1;                            // that the address of a load must have
  Word count = 0;                                // of the rows to copy, clear or load
};

/// The bytes of a memory that a kernel may read. It lies at the start of a row.
struct Window {
  const std::uint8_t* bytes;
  Word size;
  Word high;  // the high word of their addresses, whose low word is the offset
};

/// Does a step for the usual operands, and otherwise changes nothing and returns false. `active`
/// has all bits set in the lanes to write, and `length` is that of a row. Without `active`, it
/// writes all of `usual_lanes`, which is faster.
using RowKernel = bool (*)(const RowOperation& operation, Word* rows, const Word* active,
                           std::uint32_t length);

struct RowKernels {
  /// The kernel that gives the bits of a scalar function, or null. One on 64 bits takes the low
  /// and the high word of each operand in turn.
  RowKernel (*for_function)(const ScalarFunction& function);
  RowKernel copy, clear;
  /// Operands: the low and the high word of a base, and an index below the limit.
  RowKernel index;
  /// The kernel that reads `count` values of `width` bits which lie side by side, or null.
  /// Operands: the two rows of an address, which must be adjacent, and a Window that must hold the
  /// values.
  RowKernel (*load)(Word width, Word count);
  /// Changes nothing, and succeeds if its operand is true in the active lanes.
  RowKernel is_done;

  void (*expand)(Mask lanes, Word* active, std::uint32_t length);
  Mask (*equal)(const Word* row, Word value, std::uint32_t length);
  /// The lanes that have the words of `lane` in `count` rows.
  Mask (*agreeing)(const Word* rows, std::uint32_t count, std::uint32_t lane, std::uint32_t length);
  // From here on, `active` is as in RowKernel.
  void (*fill)(Word* to, Word value, const Word* active, std::uint32_t length);
  void (*blend)(Word* to, const Word* from, const Word* active, std::uint32_t length);

  /// The lanes whose address, in two rows, is aligned and at most `limit` bytes past `start` with
  /// the same high word. Those get that distance in `offsets`, and the others 0.
  Mask (*locate)(const Word* addresses, Bits start, Word limit, Word alignment, Word* offsets,
                 std::uint32_t length);
  /// Reads 1, 2 or 4 bytes at the offset of every lane, active or not.
  void (*gather)(Word* to, const std::uint8_t* bytes, const Word* offsets, std::uint32_t size,
                 const Word* active, std::uint32_t length);
  /// The same for four words, which go to as many rows.
  void (*gather_four)(Word* to, const std::uint8_t* bytes, const Word* offsets, const Word* active,
                      std::uint32_t length);
};

/// Those for this processor.
const RowKernels& row_kernels();

}  // namespace coopref::simt
