// Lowers a module to the machine's steps. Each family of instructions is a file with one `lower_*`
// function.
#pragma once

#include <unordered_set>

#include "emulator/spirv/contraction.h"
#include "emulator/spirv/pipeline.h"
#include "emulator/spirv/uses.h"

namespace coopref::spirv {

using simt::Inexactness;
using simt::Label;
using simt::Range;
using simt::Register;

/// Where the value of an id lies. A composite takes consecutive registers.
struct Value {
  Register first = 0;
  const DataType* type = nullptr;
  bool borrowed = false;                // the registers are a variable's, and may change
  std::optional<std::size_t> resource;  // that a pointer is known to point into
  bool by_counter = false;              // an unrolled loop's counter has led to this place

  Range range() const { return {first, static_cast<std::uint32_t>(type->words)}; }
  simt::Scalar scalar() const { return {first, type->width}; }
  simt::MatrixRegister matrix() const { return {first, type->matrix}; }
  /// The same registers from `word` on, read as another type.
  Value as(const DataType& other, std::uint64_t word = 0) const {
    return {first + static_cast<Register>(word), &other, borrowed};
  }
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
  Builder(const Module& source, const Profile& target, const Dispatch& settings,
          simt::Program& lowered, Summary& summarized);

  const Module& module;
  const Profile& profile;
  const Dispatch& dispatch;
  simt::Program& program;
  Summary& summary;

  const Instruction* entry_point = nullptr;
  bool multiplies_floats = false;                  // somewhere in the module
  std::map<std::uint32_t, FloatMode> float_modes;  // by width
  FloatControls float_controls;                    // the same, as a profile names them
  Contractions contractions;
  std::unordered_map<Id, std::vector<Value>> factors;  // of the products among those
  std::vector<Id> unlowered_functions;

  // Types.
  DataType& add_type(DataType type) { return summary.types.emplace_back(std::move(type)); }
  DataType& declare_type(Id id);
  const DataType& type(Id id) const;
  /// Without a sign.
  const DataType& integer(std::uint32_t width);
  const DataType& boolean() { return integer(1); }
  /// Notes that code which can run has to do with the matrices in this type.
  void use(const DataType& type);
  bool is_used(const DataType& matrix) const { return used_.contains(&matrix); }

  // Values.
  Value value(Id id) const;
  /// An operand that must be a cooperative matrix.
  Value matrix_value(Id id);
  void alias(Id id, const Value& value);
  Value temporary(const DataType& type);
  Value copy_of(const Value& value);
  /// A register that starts as false.
  Register flag();
  /// New registers for the instruction's result.
  Value define(const Instruction& instruction);
  Value input(simt::Input::Kind kind, std::uint32_t axis = 0);
  Uses uses(Id id) const { return uses_.contains(id) ? uses_.at(id) : Uses{}; }

  // Constants.
  /// Every scalar in it has these bits.
  Value constant(const DataType& type, Bits bits);
  Value float_constant(const DataType& type, double value);
  Value undefined(const DataType& type);
  /// Gives new registers their value before the run.
  void set_constant(simt::Scalar to, Bits bits, bool defined = true);
  bool is_constant(Range range) const;
  /// Whether a scalar is a constant, and defined.
  bool is_known(const Value& value) const;
  /// A counted value follows from the counter of an unrolled loop. It is computed before the run,
  /// but is no constant: what a profile's compiler does must not depend on our unrolling.
  Value counted(const DataType& scalar, simt::Word bits);
  bool is_counted(const Value& value) const;
  /// The bits of a scalar that is constant or counted.
  Bits bits(const Value& constant) const;
  std::uint32_t literal(Id id) const;
  /// Subgroup or workgroup, from the id of a scope.
  Scope scope(Id id) const;
  /// From the id of a memory scope.
  Reach reach(Id id) const;

  // Variables. Unoptimised code loads one for each use, and stores each result. A load borrows the
  // variable's registers, and is copied only if they change before its last use.
  void emit_assignment(const Value& variable, const Value& value);
  /// Optimisers leave such variables behind, after they have forwarded the stores to the loads.
  bool is_never_read(Id pointer) const;
  /// Must come before a step that may write any variable.
  void return_borrowed();

  // Code.
  /// The instruction that the next steps belong to.
  const Instruction& instruction() const { return *instruction_; }
  void begin(const Instruction& instruction) { instruction_ = &instruction; }
  /// Lowers an instruction within a block. Outside functions, it computes a constant at once.
  void lower(const Instruction& instruction);
  void fold(const std::function<void()>& lowering);
  bool folding() const { return folding_; }
  void emit(simt::Step step);
  void emit_copy(const Value& to, const Value& from);
  /// Makes a breach arise here, if the run comes here.
  void emit_violation(const std::optional<Breach>& breach);
  /// Requires that the whole scope executes this block.
  void emit_convergence(Scope scope);
  void note(Inexactness caveat);
  /// Throws Unsupported, naming the instruction.
  [[noreturn]] void lacks(std::string_view what = {}) const { module.lacks(instruction(), what); }
  /// Throws InvalidInput, naming the instruction, for a fault that validation lets through.
  [[noreturn]] void reject(std::string_view problem) const;
  /// Counts memory that the program will take, and throws Unsupported past the limit.
  void reserve(std::uint64_t bytes);
  void reserve_registers();
  /// Keeps the breach for the start of the run, where it may be allowed.
  void report(const std::optional<Breach>& breach);

  Label label();
  void place(Label label);
  /// Its body is lowered later.
  const simt::Function& function(Id id);

 private:
  Value filled(const DataType& type, Bits bits, bool defined);
  void return_borrowed(Range variable, std::uint32_t from_site);
  bool compute_in_place(const Value& variable, const Value& value);
  std::uint32_t position() const { return static_cast<std::uint32_t>(program.code.size()); }

  bool folding_ = false;
  std::uint64_t reserved_ = 0;
  const Instruction* instruction_;
  std::unordered_map<Id, Uses> uses_;
  std::unordered_map<Id, DataType*> types_;
  std::map<std::uint32_t, const DataType*> integers_;
  std::unordered_set<const DataType*> used_;
  std::unordered_map<Id, Value> values_;
  std::vector<Id> borrowed_;
  std::vector<bool> constant_;                                   // by register
  std::map<std::pair<Bits, std::uint64_t>, Register> literals_;  // by bits and words
  std::map<simt::Word, Register> counters_;                      // by bits
  std::unordered_map<Id, const simt::Function*> functions_;
  std::optional<std::uint32_t> visit_;  // the position of the block's step of that kind
  std::optional<Scope> converged_;      // in this block
};

// Each returns false if the instruction is not of its family.
bool lower_arithmetic(Builder& builder, const Instruction& in);
bool lower_synchronization(Builder& builder, const Instruction& in);
bool lower_composite(Builder& builder, const Instruction& in);
bool lower_conversion(Builder& builder, const Instruction& in);
bool lower_extended(Builder& builder, const Instruction& in);
bool lower_matrix(Builder& builder, const Instruction& in);
bool lower_memory(Builder& builder, const Instruction& in);
bool lower_by_formula(Builder& builder, const Instruction& in);
bool lower_subgroup(Builder& builder, const Instruction& in);
bool lower_tensor(Builder& builder, const Instruction& in);
bool lower_vector(Builder& builder, const Instruction& in);

/// Everything before the first function.
void lower_declarations(Builder& builder);
void lower_function(Builder& builder, Id id);

}  // namespace coopref::spirv
