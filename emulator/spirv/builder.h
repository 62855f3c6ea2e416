// Lowers a module to a Program. Each family of instructions is a file with one `lower_*` function,
// which emits closures over the registers of an instruction's operands.
#pragma once

#include <unordered_map>

#include "coopref/shader.h"
#include "emulator/spirv/subgroup.h"

namespace coopref::spirv {

/// Where the value of an id lies.
struct Value {
  Cell cell = 0;
  const DataType* type = nullptr;
  bool constant = false;
  std::optional<std::size_t> resource;  // that a pointer is known to point into

  Range range() const { return {cell, static_cast<std::uint32_t>(type->cells)}; }
  /// An element of an array or a vector, or a member of a structure.
  Value operator[](std::uint32_t index) const;
};

/// What the execution modes ask of floats of one width.
struct FloatMode {
  std::optional<bool> flush;
  Rounding rounding = Rounding::nearest_even;
};

class Builder {
 public:
  Builder(const Module& source, const Profile& target, const Dispatch& settings, Program& result);

  const Module& module;
  const Profile& profile;
  const Dispatch& dispatch;
  Program& program;

  Id entry_point = 0;
  bool vulkan_memory_model = false;
  bool multiplies_floats = false;                  // somewhere in the module
  std::map<std::uint32_t, FloatMode> float_modes;  // by width
  std::vector<Id> unlowered_functions;

  // Types.
  DataType& add_type(DataType type) { return program.types.emplace_back(std::move(type)); }
  DataType& declare_type(Id id);
  const DataType& type(Id id) const;

  // Values.
  Value value(Id id) const;
  void alias(Id id, const Value& value) { values_[id] = value; }
  Value temporary(const DataType& type);
  /// New registers for the instruction's result.
  Value define(const Instruction& instruction);
  /// Every scalar in it has these bits.
  Value constant(const DataType& type, Bits bits);
  Value float_constant(const DataType& type, double value);
  Value undefined(const DataType& type);
  /// Whether a scalar is a constant, and defined.
  bool is_known(const Value& value) const {
    return value.constant && folder_.registers[value.cell].undefined == 0;
  }
  /// The bits of a scalar constant.
  Bits bits(const Value& constant) const { return folder_.registers[constant.cell].value; }
  std::uint32_t literal(Id id) const;
  /// Subgroup or workgroup, from the id of a scope.
  Scope scope(Id id) const;

  // Code.
  /// The instruction that the next steps belong to.
  const Instruction& instruction() const { return *instruction_; }
  void begin(const Instruction& instruction) { instruction_ = &instruction; }
  /// Lowers an instruction within a block. Outside functions, it computes a constant at once.
  void lower(const Instruction& instruction);
  void fold(const std::function<void()>& lowering);
  bool folding() const { return folding_; }
  void emit(Step step);
  void emit_copy(const Value& to, const Value& from);
  void emit_collective(Scope scope, Collective collective);
  void note(Caveat caveat);
  /// Throws Unsupported, naming the instruction.
  [[noreturn]] void lacks(std::string_view what = {}) const { module.lacks(instruction(), what); }
  /// Throws InvalidInput, naming the instruction, for a fault that validation lets through.
  [[noreturn]] void reject(std::string_view problem) const;
  /// Counts memory that the program will take, and throws Unsupported past the limit.
  void reserve(std::uint64_t bytes);
  /// Makes a move of many registers count as many steps.
  void weigh(const DataType& moved);
  /// Keeps the breach for the start of the run, where it may be allowed.
  void report(const std::optional<Breach>& breach);

  Label label();
  void place(Label label);
  /// Its body is lowered later.
  const Function& function(Id id);

  void finish();

 private:
  Value filled(const DataType& type, const Element& element);

  Context folding_context_;
  Subgroup folder_;
  bool folding_ = false;
  std::uint64_t reserved_ = 0;
  const Instruction* instruction_;
  std::unordered_map<Id, DataType*> types_;
  std::unordered_map<Id, Value> values_;
  std::unordered_map<Id, const Function*> functions_;
  std::unordered_map<const DataType*, Value> undefined_;
};

// Each returns false if the instruction is not of its family.
bool lower_arithmetic(Builder& builder, const Instruction& in);
bool lower_synchronization(Builder& builder, const Instruction& in);
bool lower_composite(Builder& builder, const Instruction& in);
bool lower_conversion(Builder& builder, const Instruction& in);
bool lower_extended(Builder& builder, const Instruction& in);
bool lower_matrix(Builder& builder, const Instruction& in);
bool lower_memory(Builder& builder, const Instruction& in);
bool lower_subgroup(Builder& builder, const Instruction& in);
bool lower_tensor(Builder& builder, const Instruction& in);

/// Everything before the first function.
void lower_declarations(Builder& builder);
void lower_function(Builder& builder, Id id);

}  // namespace coopref::spirv
