#include "emulator/spirv/builder.h"

#include <algorithm>

namespace coopref::spirv {
namespace {

constexpr std::uint64_t max_registers = 1 << 20;
constexpr std::uint64_t max_memory = std::uint64_t{2} << 30;

}  // namespace

Value Value::operator[](std::uint32_t index) const {
  const bool member = type->is(DataType::Kind::structure);
  const std::size_t count = member ? type->members.size() : type->count;
  if (index >= count) {
    throw InvalidInput(
        fmt::format("with these constants, the module takes element {} of only {}", index, count));
  }
  return member ? as(*type->members[index].type, type->members[index].word)
                : as(*type->element, index * type->element->words);
}

Builder::Builder(const Module& source, const Profile& target, const Dispatch& settings,
                 simt::Program& lowered, Summary& summarized)
    : module(source),
      profile(target),
      dispatch(settings),
      program(lowered),
      summary(summarized),
      instruction_(&source.instructions().front()),
      uses_(find_uses(source)),
      constant_(lowered.image.size()) {
  multiplies_floats = std::ranges::any_of(module.instructions(), [](const Instruction& in) {
    return in.opcode == Op::OpFMul || in.opcode == Op::OpVectorTimesScalar ||
           in.opcode == Op::OpFDiv || in.opcode == Op::OpDot ||
           in.opcode == Op::OpMatrixTimesScalar;
  });
}

DataType& Builder::declare_type(Id id) {
  DataType*& type = types_[id];
  if (!type) type = &add_type({});
  return *type;
}

const DataType& Builder::type(Id id) const {
  const auto found = types_.find(id);
  if (found == types_.end()) reject(fmt::format("%{} is no type", id));
  return *found->second;
}

const DataType& Builder::integer(std::uint32_t width) {
  const DataType*& type = integers_[width];
  if (!type) type = &add_type(width == 1 ? boolean_type() : integer_type(width, false));
  return *type;
}

void Builder::use(const DataType& type) {
  if (folding_ || !type.has_matrices() || !used_.insert(&type).second) return;
  if (type.element) use(*type.element);
  for (const DataType::Member& member : type.members) use(*member.type);
}

Value Builder::value(Id id) const {
  const auto found = values_.find(id);
  if (found == values_.end()) reject(fmt::format("%{} has no value", id));
  return found->second;
}

Value Builder::matrix_value(Id id) {
  const Value matrix = value(id);
  if (!matrix.type->is_matrix()) reject(fmt::format("%{} is no cooperative matrix", id));
  use(*matrix.type);
  return matrix;
}

void Builder::alias(Id id, const Value& value) {
  Value& known = values_[id] = value;
  if (!value.borrowed) return;
  if (is_constant(value.range())) {
    known.borrowed = false;
  } else if (uses(id).beyond_block) {
    known = copy_of(value);
  } else {
    borrowed_.push_back(id);
  }
}

Value Builder::temporary(const DataType& type) {
  const std::size_t first = program.image.size();
  if (first + type.words > max_registers) {
    lacks(fmt::format("more than {} scalars for each invocation", max_registers));
  }
  reserve(type.matrix_bytes);
  program.image.resize(first + type.words, {.is_scratch = true});
  constant_.resize(program.image.size());
  return {static_cast<Register>(first), &type};
}

Value Builder::define(const Instruction& instruction) {
  return values_[instruction.result] = temporary(type(instruction.type));
}

Value Builder::copy_of(const Value& value) {
  const Value copy = temporary(*value.type);
  emit_copy(copy, value);
  return copy;
}

Register Builder::flag() {
  const Register at = temporary(boolean()).first;
  program.image[at].is_scratch = false;
  return at;
}

Value Builder::input(simt::Input::Kind kind, std::uint32_t axis) {
  for (const simt::Input& known : program.inputs) {
    if (known.kind == kind && known.axis == axis) return {known.to, &integer(32)};
  }
  const Value value = temporary(integer(32));
  program.inputs.push_back({kind, axis, value.first});
  return value;
}

void Builder::set_constant(simt::Scalar to, Bits bits, bool defined) {
  for (std::uint32_t i = 0; i < to.words(); ++i) {
    simt::Initial& initial = program.image[to.first + i];
    initial.is_scratch = false;
    initial.bits = static_cast<simt::Word>(bits >> 32 * i);
    if (!defined && program.checks) initial.undefined_at = instruction().site;
    constant_[to.first + i] = true;
  }
}

Value Builder::counted(const DataType& scalar, simt::Word bits) {
  Register& known = counters_[bits];
  if (known == 0) {
    known = temporary(scalar).first;
    program.image[known] = {bits};
  }
  return {known, &scalar};
}

bool Builder::is_counted(const Value& value) const {
  if (value.type->words != 1 || value.first >= program.image.size()) return false;
  const auto found = counters_.find(program.image[value.first].bits);
  return found != counters_.end() && found->second == value.first;
}

Value Builder::filled(const DataType& type, Bits bits, bool defined) {
  const Value value = temporary(type);
  const DataType* previous = nullptr;
  for (Register at = value.first; const Leaf& leaf : leaves(type)) {
    set_constant({at, 32 * leaf.words()}, bits, defined);
    if (const simt::MatrixKind* kind = leaf.type->matrix) {
      const auto origin = program.image[at].undefined_at;
      if (leaf.type != previous) {
        Matrix matrix = Matrix::filled(kind->type, {bits, {.undefined = origin.has_value()}});
        program.constants.emplace_back(*kind, std::move(matrix), simt::History{origin})
            .holders.reset();
      }
      program.image[at].matrix = &program.constants.back();
    }
    previous = leaf.type;
    at += leaf.words();
  }
  return value;
}

Value Builder::constant(const DataType& type, Bits bits) {
  if (!type.is_scalar()) return filled(type, bits, true);
  Register& known = literals_[{bits, type.words}];
  if (known == 0) known = filled(type, bits, true).first;
  return {known, &type};
}

Value Builder::float_constant(const DataType& type, double value) {
  return constant(type, from_double(type.scalar().format, value));
}

Value Builder::undefined(const DataType& type) { return filled(type, 0, false); }

bool Builder::is_constant(Range range) const {
  if (range.end() > constant_.size()) reject("an operand is larger than its value");
  return std::all_of(constant_.begin() + range.first, constant_.begin() + range.end(),
                     std::identity());
}

bool Builder::is_known(const Value& value) const {
  return value.type->is_scalar() && is_constant(value.range()) &&
         std::ranges::none_of(std::span(program.image).subspan(value.first, value.type->words),
                              [](const simt::Initial& x) { return x.undefined_at.has_value(); });
}

Bits Builder::bits(const Value& constant) const {
  const Bits high = constant.type->width > 32 ? program.image[constant.first + 1].bits : 0;
  return high << 32 | program.image[constant.first].bits;
}

std::uint32_t Builder::literal(Id id) const {
  const Value operand = value(id);
  if (!is_constant(operand.range())) lacks("an operand that is not a constant");
  if (!is_known(operand)) {
    throw InvalidInput(fmt::format("with these constants, an operand of {} is undefined",
                                   module.describe(instruction().site)));
  }
  return static_cast<std::uint32_t>(std::min<Bits>(bits(operand), ~0U));
}

Scope Builder::scope(Id id) const {
  const Reach given = reach(id);
  if (given != Reach::subgroup && given != Reach::workgroup) {
    lacks("scopes other than subgroup and workgroup");
  }
  return given == Reach::subgroup ? Scope::subgroup : Scope::workgroup;
}

Reach Builder::reach(Id id) const {
  const auto given = static_cast<spv::Scope>(literal(id));
  return given == spv::Scope::Invocation  ? Reach::invocation
         : given == spv::Scope::Subgroup  ? Reach::subgroup
         : given == spv::Scope::Workgroup ? Reach::workgroup
                                          : Reach::device;
}

void Builder::return_borrowed(Range variable, std::uint32_t from_site) {
  std::erase_if(borrowed_, [&](Id id) {
    if (uses(id).last_site < from_site) return true;
    Value& value = values_[id];
    if (!value.range().overlaps(variable)) return false;
    value = copy_of(value);
    return true;
  });
}

void Builder::return_borrowed() { return_borrowed({0, ~0U}, instruction().site); }

/// Lets the steps that have just computed a value write the variable, if nothing else needs it.
bool Builder::compute_in_place(const Value& variable, const Value& value) {
  const Instruction& store = instruction();
  if (store.opcode != Op::OpStore || uses(store[1]).count != 1) return false;
  const std::uint32_t site = module.definition(store[1]).site;
  const auto moved = [&](Register result) { return result - value.first + variable.first; };
  std::uint32_t first = position();
  for (Register end = value.range().end(); end != value.first;) {
    if (first == 0 || program.code[first - 1].site != site) return false;
    const auto* step = std::get_if<simt::Compute>(&program.code[--first].step);
    if (!step || step->result < value.first ||
        simt::Scalar{step->result, step->function.to.width}.range().end() != end) {
      return false;
    }
    end = step->result;
    const Range written_before{variable.first, moved(end) - variable.first};
    for (const simt::Scalar& operand : step->operands) {
      if (operand.range().overlaps(written_before) || operand.range().overlaps(value.range())) {
        return false;
      }
    }
  }
  if (uses(store[1]).beyond_block) return false;
  for (; first < position(); ++first) {
    auto& step = std::get<simt::Compute>(program.code[first].step);
    step.result = moved(step.result);
    program.assignments.push_back(
        {first, simt::Scalar{step.result, step.function.to.width}.range(), variable.by_counter});
  }
  return true;
}

void Builder::emit_assignment(const Value& variable, const Value& value) {
  return_borrowed(variable.range(), instruction().site + 1);
  if (variable.type->words == value.type->words && compute_in_place(variable, value)) return;
  program.assignments.push_back({position(), variable.range(), variable.by_counter});
  emit_copy(variable, value);
}

bool Builder::is_never_read(Id pointer) const {
  return module.definition(pointer).opcode == Op::OpVariable &&
         value(pointer).type->points_to_registers() && !uses(pointer).beyond_stores;
}

void Builder::lower(const Instruction& in) {
  begin(in);
  if (in.opcode == Op::OpNop || in.opcode == Op::OpLine || in.opcode == Op::OpNoLine ||
      in.opcode == Op::OpAssumeTrueKHR) {
    return;
  }
  if (in.type != 0) use(type(in.type));
  // Matrices come first, since they share their arithmetic's opcodes with scalars.
  for (const auto family : {lower_matrix, lower_tensor, lower_memory, lower_composite,
                            lower_by_formula, lower_arithmetic, lower_conversion, lower_extended,
                            lower_subgroup, lower_synchronization, lower_vector}) {
    if (family(*this, in)) return;
  }
  lacks();
}

void Builder::fold(const std::function<void()>& lowering) {
  folding_ = true;
  lowering();
  folding_ = false;
}

void Builder::emit(simt::Step step) {
  if (folding_) lacks("this operation on specialization constants");
  program.code.push_back({std::move(step), instruction().site});
}

void Builder::emit_copy(const Value& to, const Value& from) {
  if (to.type->words != from.type->words) {
    throw InvalidInput(fmt::format("with these constants, the sizes of the operands of {} differ",
                                   module.describe(instruction().site)));
  }
  if (!folding_ || !is_constant(from.range())) {
    return emit(simt::Copy{to.first, from.range(), from.type->has_matrices()});
  }
  std::copy_n(program.image.begin() + from.first, from.type->words,
              program.image.begin() + to.first);
  std::fill_n(constant_.begin() + to.first, from.type->words, true);
}

void Builder::emit_violation(const std::optional<Breach>& breach) {
  if (breach) emit(simt::Violation{*breach});
}

void Builder::emit_convergence(Scope scope) {
  if (converged_ >= scope) return;
  converged_ = scope;
  emit(simt::Converge{scope});
}

void Builder::note(Inexactness caveat) {
  if (folding_) return;
  if (!visit_) {
    visit_ = position();
    emit(simt::Visit{static_cast<std::uint32_t>(program.caveats.size()), 0, flag()});
  }
  program.caveats.emplace_back(instruction().site, caveat);
  ++std::get<simt::Visit>(program.code[*visit_].step).count;
}

void Builder::reject(std::string_view problem) const {
  throw InvalidInput(
      fmt::format("invalid SPIR-V: {}: {}", module.describe(instruction().site), problem));
}

void Builder::reserve(std::uint64_t bytes) {
  reserved_ += bytes;
  if (reserved_ <= max_memory) return;
  throw Unsupported(
      fmt::format("the shader needs over {} GiB for one workgroup's variables", max_memory >> 30));
}

void Builder::reserve_registers() {
  // Each word has its undefined bits and their origin beside it.
  const std::uint64_t row = 3 * sizeof(simt::Word) * simt::row_length(program.launch.subgroup_size);
  reserve(program.image.size() * program.launch.subgroups * row);
}

void Builder::report(const std::optional<Breach>& breach) {
  if (breach) program.breaches.emplace_back(instruction().site, *breach);
}

Label Builder::label() {
  program.positions.push_back(0);
  return static_cast<Label>(program.positions.size() - 1);
}

void Builder::place(Label label) {
  program.positions[label] = position();
  visit_.reset();
  converged_.reset();
  borrowed_.clear();
}

const simt::Function& Builder::function(Id id) {
  const simt::Function*& known = functions_[id];
  if (known) return *known;
  const Instruction& header = module.definition(id);
  simt::Function function{label(), label(), {}, temporary(type(header.type)).range()};
  for (const Instruction* in = &header; in->opcode != Op::OpLabel; ++in) {
    if (in->opcode == Op::OpFunctionEnd) lacks("a function without a body");
    if (in->opcode == Op::OpFunctionParameter) function.parameters.push_back(define(*in).range());
  }
  unlowered_functions.push_back(id);
  known = &program.functions.emplace_back(std::move(function));
  return *known;
}

}  // namespace coopref::spirv
