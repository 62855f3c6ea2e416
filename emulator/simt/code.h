// A program made ready to run. It never changes, so threads and dispatches share it.
#pragma once

#include "emulator/simt/program.h"
#include "emulator/simt/row_kernels.h"

namespace coopref::simt {

class Subgroup;
class ScopeInstance;

/// A step, with the functions that take it.
struct Operation {
  RowKernel kernel = nullptr;  // is tried first, if no operand has undefined bits
  RowOperation rows;
  std::array<Register, 4> operands{};  // of the kernel
  std::array<Register, 2> results{};   // the same twice, if there is one
  std::uint32_t position;
  std::uint32_t weight = 0;  // the steps to count for it, and for the kernels before it
  Site site;
  const Step* step;
  void (*execute)(Subgroup&, const Step&);
};

/// Does a step for all invocations of a scope instance.
using Collective = void (*)(ScopeInstance&, const Step&);

class Code {
 public:
  /// How the atomics on buffers let workgroups run side by side.
  enum class Atomics : std::uint8_t {
    none,
    commuting,  // in any order they leave the same bits, and nothing else depends on them
    ordered,
  };

  explicit Code(Program lowered);
  Code(const Code&) = delete;

  /// The row with a region's Window. It lies past the values, undefined bits and origins of the
  /// registers, where no pointer of the program can lead.
  Register window(std::size_t region) const {
    return static_cast<Register>(3 * program.image.size() + region);
  }

  const Program program;
  const RowKernels& kernels = row_kernels();
  std::vector<Operation> operations;  // by position
  std::vector<Register> initialized;  // all but those that are scratch
  MemoryUsage usage;
  bool reads_constants = false;  // as in constant_reads.h
  Atomics atomics = Atomics::none;
  /// By position: whether an atomic on a buffer may follow before its function returns.
  std::vector<bool> atomics_ahead;

 private:
  void classify_atomics();
  void find_atomics_ahead();
};

}  // namespace coopref::simt
