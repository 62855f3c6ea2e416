// A PTX text after parsing. Names are resolved, but instructions have no meaning yet.
#pragma once

#include "emulator/ptx/module.h"

namespace coopref::ptx {

/// A state space. `cluster` is `.shared::cluster`, the shared memory of all blocks of a cluster.
enum class Space : std::uint8_t { generic, global, constant, shared, cluster, local, parameter };

namespace syntax {

struct Operand {
  enum class Kind : std::uint8_t {
    reg,       // `index` into the function's registers
    variable,  // `index` into the unit's variables, and an offset in `bits`
    function,  // `index` into the unit's functions
    label,     // `index` into the function's labels
    special,   // a register such as %tid.x, or a part of one such as %r1.b0, by `name`
    integer,
    f32,
    f64,
    sink,
    vector,   // {parts}
    list,     // (parts)
    pair,     // parts[0] | parts[1]
    address,  // [parts[0] + bits, parts[1]]
  };

  Kind kind;
  bool negated = false;
  std::uint32_t index = 0;
  Bits bits = 0;
  std::string_view name;
  std::vector<Operand> parts;
};

/// A line of the source from which the PTX was compiled. Line 0 is none.
struct SourceLine {
  std::uint32_t file = 0, line = 0;

  bool operator==(const SourceLine&) const = default;
};

struct Instruction {
  std::string_view mnemonic;
  std::vector<std::string_view> modifiers;  // without their dots
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::uint32_t ptx_line;
  SourceLine source, inlined_at;  // the latter in the outermost function

  std::string spelling() const;
  bool has(std::string_view modifier) const;
};

struct Variable {
  /// Eight bytes of the initial value that hold an address.
  struct Relocation {
    std::uint64_t offset;
    std::uint32_t variable;
    Bits addend;
  };

  std::string_view name;
  Space space;  // the parameters of device functions and of calls are `local`
  std::uint64_t size;
  std::uint32_t alignment;
  bool external = false;  // in shared memory, it is the dynamic part
  Bytes initial;          // zeros follow
  std::vector<Relocation> relocations;
};

struct Label {
  std::uint32_t instruction = 0;  // the one that follows it
  std::vector<Operand> targets;   // of `.branchtargets`
};

struct Function {
  std::string_view name;
  bool is_kernel = false, is_defined = false;
  std::vector<Operand> results, parameters;  // variables or registers
  std::vector<std::uint32_t> register_widths;
  std::vector<Label> labels;
  std::uint32_t first = 0, end = 0;  // of its instructions
  Entry directives;                  // only those on blocks and clusters are filled in
};

/// Its views point into the text.
struct Unit {
  std::string name;
  Target target;
  std::vector<Variable> variables;
  std::vector<std::uint32_t> globals;  // the variables in global or constant memory, rising
  std::vector<Function> functions;
  std::vector<Instruction> instructions;  // by site
  std::vector<std::pair<std::uint32_t, std::string>> files;

  /// Of a variable among `globals`, given the addresses of them all.
  Bits address_of(std::uint32_t variable, std::span<const std::uint64_t> addresses) const;
  std::string_view file(const SourceLine& source) const;
  /// As in "standard.py:40, inlined at matmul.py:31". Empty without line information.
  std::string source_of(const Instruction& instruction) const;
  /// As in "wgmma.mma_async at matmul.py:31 (ptx:412)".
  std::string describe(std::uint32_t site) const;
};

/// Visits an operand and all its parts.
template <class Visit>
void for_parts(const Operand& operand, Visit&& visit) {
  visit(operand);
  for (const Operand& part : operand.parts) for_parts(part, visit);
}

}  // namespace syntax
}  // namespace coopref::ptx
