// One instruction while it is lowered: its modifiers, its operands, and the function around it.
#pragma once

#include "emulator/ptx/lowering/tiling.h"
#include "emulator/ptx/lowering/usage.h"

namespace coopref::ptx {

/// A type as an instruction names it.
struct Suffix {
  std::string_view name;
  std::uint32_t width;  // of one element
  std::uint32_t count = 1;
  std::optional<Type> format;  // of floats
  bool is_signed = false;

  std::uint32_t bits() const { return width * count; }
  /// As Update takes it.
  ScalarType scalar() const { return {format.value_or(is_signed ? Type::s32 : Type::u32), width}; }
};

/// A product that sums will take in place of its rounded value.
struct Factors {
  Value x, y;
  bool negated = false, flushes = false;
};

/// A function of the kernel. It keeps its values in fixed registers.
struct Routine {
  const syntax::Function& function;
  Usage usage;
  std::vector<Value> registers;
  std::vector<std::optional<Bits>> constants;  // of registers that are written once
  std::map<std::uint32_t, Factors> products;   // by register
  std::vector<simt::Label> labels;

  simt::Label entry, exit;
  Value caller;                // a number for each call
  std::size_t returns_at = 0;  // the position of the Switch on it
};

/// What all functions of a kernel share.
struct Lowering {
  const syntax::Unit& unit;
  const syntax::Layout& layout;
  const KernelOptions& options;
  Builder b;
  std::map<std::uint32_t, Routine> routines;  // by function
  Value carry = b.variable(1);
  std::vector<TileProduct> run_of_products;  // not yet emitted
  bool has_global_signals = false, releases_widely = false;
};

class Line {
 public:
  using Operand = syntax::Operand;

  Line(Lowering& its_kernel, Routine& its_routine);

  Lowering& kernel;
  Routine& routine;
  Builder& b;
  const syntax::Instruction& instruction;

  // Modifiers. Each must be taken, or the instruction is one that coopref lacks.
  bool take(std::string_view modifier);
  void ignore(std::initializer_list<std::string_view> modifiers);
  /// The index of the one that is there.
  std::optional<std::size_t> take_one(std::span<const std::string_view> modifiers);
  template <class... Texts>
  std::optional<std::size_t> take_one(const char* first, Texts... others) {
    return take_one(name_list(first, others...));
  }
  std::optional<std::string_view> take_if(bool (*fits)(std::string_view));
  /// These go from left to right.
  std::optional<Suffix> take_type();
  Suffix type();
  Space take_space();
  Order take_order(Order usual = {});
  std::uint32_t take_vector_length();
  /// Hints for caches change nothing, but one of them adds a last operand.
  void ignore_cache_hints();

  // Operands.
  std::size_t count() const { return count_; }
  const Operand& operand(std::size_t index);
  /// The elements of a vector or of a pair. Any other operand is its own one element.
  std::span<const Operand> elements(std::size_t index, std::size_t expected = 0);
  Value read(const Operand& from, std::uint32_t width, std::optional<Type> format = {});
  Value read(std::size_t index, std::uint32_t width) { return read(operand(index), width); }
  Value read(std::size_t index, const Suffix& type);
  /// An operand that must be a constant.
  Bits immediate(std::size_t index);
  /// A wider register gets it extended.
  void write(const Operand& to, const Value& value, bool is_signed = false);
  void write(const Value& value) { write(operand(0), value); }
  AddressOperand address(std::size_t index, Space space);
  /// In the variable's own space.
  Value address_of(const Operand& variable, std::uint32_t width);
  simt::Label label(const Operand& target) const;

  /// Checks that no modifier and no operand is left over.
  void finish() const;
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void lack(std::string_view what = {}) const;

 private:
  Value special(std::string_view name);

  std::vector<std::string_view> modifiers_;
  std::size_t count_, used_ = 0;
};

/// Gives the instruction's result, which `element(i)` computes for each part of a packed type.
void write_elements(Line& in, const Suffix& type,
                    const std::function<Value(std::uint32_t)>& element);
inline Value element_of(const Value& x, const Suffix& type, std::uint32_t index) {
  return field(x, index * type.width, type.width);
}

/// The generic address at which the space starts.
Bits window_of(Space space);

}  // namespace coopref::ptx
