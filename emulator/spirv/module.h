// A valid SPIR-V module, split into instructions, with its names, decorations and source lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <glslang/SPIRV/spirv.hpp11>

namespace coopref::spirv {

using Id = std::uint32_t;
using spv::Op;

struct Instruction {
  Op opcode;
  Id type = 0, result = 0;
  std::span<const std::uint32_t> operands;  // the words after those two
  std::uint32_t site = 0;                   // its position in the module
  Id file = 0;
  std::uint32_t line = 0;

  /// Throws InvalidInput past the last operand, since validation does not count all of them.
  std::uint32_t operator[](std::size_t i) const {
    if (i >= operands.size()) lacks_operand();
    return operands[i];
  }
  /// The literal string that starts at this operand.
  std::string text(std::size_t i) const { return reinterpret_cast<const char*>(&operands[i]); }

  [[noreturn]] void lacks_operand() const;
};

class Module {
 public:
  static constexpr std::uint32_t whole = ~0U;  // in place of a member's index

  /// `done` is for words that have passed one of the others.
  enum class Validation : std::uint8_t { grammar, full, done };

  /// Throws InvalidInput unless SPIRV-Tools finds the words valid.
  explicit Module(std::vector<std::uint32_t> words, Validation validation = Validation::full);
  Module(const Module&) = delete;

  const std::vector<std::uint32_t>& words() const { return words_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  /// Throws InvalidInput if there is none.
  const Instruction& definition(Id id) const;

  /// The decoration's first operand, or 0 if it has none.
  std::optional<std::uint32_t> decoration(Id id, spv::Decoration which,
                                          std::uint32_t member = whole) const;
  /// Empty where the module has none.
  std::string name(Id id, std::uint32_t member = whole) const;
  /// An id may have several.
  std::vector<std::string> all_names(Id id) const;
  bool declares(spv::Capability capability) const;
  /// The extended instruction set of an OpExtInst.
  std::string set_of(const Instruction& extended) const { return definition(extended[0]).text(0); }

  /// Such as "OpStore at gemm.comp:12".
  std::string describe(std::uint32_t site) const;
  /// Throws Unsupported. `what` is the part of the instruction that the executor lacks, if not all.
  [[noreturn]] void lacks(const Instruction& instruction, std::string_view what = {}) const;

 private:
  void split();
  void check_nesting() const;
  void index();

  std::vector<std::uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::map<Id, std::uint32_t> definitions_;
  std::map<std::tuple<Id, std::uint32_t, spv::Decoration>, std::uint32_t> decorations_;
  std::map<std::pair<Id, std::uint32_t>, std::vector<std::string>> names_;
};

/// The specifications' names of enumerants.
std::string_view spelling(Op opcode);
std::string_view spelling(spv::BuiltIn built_in);
std::string_view spelling(spv::StorageClass storage);

}  // namespace coopref::spirv
