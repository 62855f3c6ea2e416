#include "emulator/spirv/builder.h"

#include <algorithm>

#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

constexpr std::uint64_t max_cells = 1 << 20;
constexpr std::uint64_t max_memory = std::uint64_t{2} << 30;
constexpr std::uint64_t cells_in_a_step = 16;

}  // namespace

Value Value::operator[](std::uint32_t index) const {
  const bool member = type->is(DataType::Kind::structure);
  if (!member && index >= type->count) {
    throw InvalidInput(fmt::format("with these constants, the module takes element {} of only {}",
                                   index, type->count));
  }
  const std::uint64_t offset = member ? type->members[index].cell : index * type->element->cells;
  return {cell + static_cast<Cell>(offset), member ? type->members[index].type : type->element,
          constant};
}

// A constant that divides by zero is merely undefined: it may belong to code that never runs.
Builder::Builder(const Module& source, const Profile& target, const Dispatch& settings,
                 Program& result)
    : module(source),
      profile(target),
      dispatch(settings),
      program(result),
      folding_context_(target, {}, {.classify = false, .checks = false}),
      folder_(result, folding_context_, nullptr, 0, 1, 1),
      instruction_(&source.instructions().front()) {
  folding_context_.describe_site = [this](std::uint32_t site) { return module.describe(site); };
  multiplies_floats = std::ranges::any_of(module.instructions(), [](const Instruction& in) {
    return in.opcode == Op::OpFMul || in.opcode == Op::OpVectorTimesScalar ||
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

Value Builder::value(Id id) const {
  const auto found = values_.find(id);
  if (found == values_.end()) reject(fmt::format("%{} has no value", id));
  return found->second;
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

void Builder::weigh(const DataType& moved) {
  if (folding_ || moved.cells <= 4 * cells_in_a_step) return;
  emit([steps = static_cast<std::int64_t>(moved.cells / cells_in_a_step)](Subgroup& subgroup) {
    subgroup.workgroup().count_steps(steps);
  });
}

void Builder::finish() {
  program.image = std::move(folder_.registers.cells());
  const Launch& launch = program.launch;
  reserve(program.image.size() * launch.subgroups *
          (sizeof(Register) + launch.subgroup_size * sizeof(Bits)));
}

Value Builder::temporary(const DataType& type) {
  std::vector<Register>& cells = folder_.registers.cells();
  if (cells.size() + type.cells > max_cells) {
    lacks(fmt::format("more than {} scalars for each invocation", max_cells));
  }
  reserve(type.matrix_bytes);
  const Value value{static_cast<Cell>(cells.size()), &type, folding_};
  cells.resize(cells.size() + type.cells);
  return value;
}

Value Builder::define(const Instruction& instruction) {
  return values_[instruction.result] = temporary(type(instruction.type));
}

Value Builder::filled(const DataType& type, const Element& element) {
  Value value = temporary(type);
  value.constant = true;
  std::vector<Register>& cells = folder_.registers.cells();
  const DataType* previous = nullptr;
  for (Cell cell = value.cell; const Leaf& leaf : leaves(type)) {
    if (leaf.type == previous) {
      cells[cell] = cells[cell - 1];
    } else if (leaf.type->is_matrix()) {
      cells[cell].matrix = share(*leaf.type, Matrix::filled(leaf.type->matrix, element));
    } else {
      cells[cell] = {element.bits, element.leeway.undefined ? ~Mask{0} : 0};
    }
    previous = leaf.type;
    ++cell;
  }
  return value;
}

Value Builder::constant(const DataType& type, Bits bits) { return filled(type, {bits}); }

Value Builder::float_constant(const DataType& type, double value) {
  return constant(type, from_double(type.scalar().format, value));
}

Value Builder::undefined(const DataType& type) {
  if (!undefined_.contains(&type)) {
    const bool pointer = type.is(DataType::Kind::pointer);
    undefined_[&type] = filled(type, {0, {.undefined = dispatch.checks || pointer}});
  }
  return undefined_[&type];
}

std::uint32_t Builder::literal(Id id) const {
  const Value operand = value(id);
  if (!operand.constant) lacks("an operand that is not a constant");
  if (!is_known(operand)) {
    throw InvalidInput(fmt::format("with these constants, an operand of {} is undefined",
                                   module.describe(instruction().site)));
  }
  return static_cast<std::uint32_t>(std::min<Bits>(bits(operand), ~0U));
}

Scope Builder::scope(Id id) const {
  const auto given = static_cast<spv::Scope>(literal(id));
  if (given != spv::Scope::Subgroup && given != spv::Scope::Workgroup) {
    lacks("scopes other than subgroup and workgroup");
  }
  return given == spv::Scope::Subgroup ? Scope::subgroup : Scope::workgroup;
}

void Builder::lower(const Instruction& in) {
  begin(in);
  if (in.opcode == Op::OpNop || in.opcode == Op::OpLine || in.opcode == Op::OpNoLine ||
      in.opcode == Op::OpAssumeTrueKHR) {
    return;
  }
  // Matrices come first, since they share their arithmetic's opcodes with scalars.
  for (const auto family :
       {lower_matrix, lower_tensor, lower_memory, lower_composite, lower_arithmetic,
        lower_conversion, lower_extended, lower_subgroup, lower_synchronization}) {
    if (family(*this, in)) return;
  }
  lacks();
}

void Builder::fold(const std::function<void()>& lowering) {
  folding_ = true;
  lowering();
  folding_ = false;
}

void Builder::emit(Step step) {
  if (folding_) {
    folding_context_.site = instruction().site;
    step(folder_);
  } else {
    program.code.push_back({std::move(step), instruction().site});
  }
}

void Builder::emit_copy(const Value& to, const Value& from) {
  if (to.type->cells != from.type->cells) {
    throw InvalidInput(fmt::format("with these constants, the sizes of the operands of {} differ",
                                   module.describe(instruction().site)));
  }
  weigh(*from.type);
  emit([to = to.cell, from = from.range()](Subgroup& subgroup) { subgroup.copy(to, from); });
}

void Builder::emit_collective(Scope scope, Collective collective) {
  if (folding_) lacks("matrix operations on specialization constants");
  emit([scope, collective = std::move(collective)](Subgroup& subgroup) {
    subgroup.meet(scope, collective);
  });
}

void Builder::note(Caveat caveat) {
  if (caveat == Caveat::none || folding_) return;
  emit([caveat](Subgroup& subgroup) { subgroup.workgroup().note(caveat); });
}

void Builder::report(const std::optional<Breach>& breach) {
  if (breach) program.breaches.emplace_back(instruction().site, *breach);
}

Label Builder::label() {
  program.positions.push_back(0);
  return static_cast<Label>(program.positions.size() - 1);
}

void Builder::place(Label label) {
  program.positions[label] = static_cast<std::uint32_t>(program.code.size());
}

const Function& Builder::function(Id id) {
  const Function*& known = functions_[id];
  if (known) return *known;
  const Instruction& header = module.definition(id);
  Function function{label(), label(), {}, temporary(type(header.type)).range()};
  for (const Instruction* in = &header; in->opcode != Op::OpLabel; ++in) {
    if (in->opcode == Op::OpFunctionEnd) lacks("a function without a body");
    if (in->opcode == Op::OpFunctionParameter) function.parameters.push_back(define(*in).range());
  }
  unlowered_functions.push_back(id);
  known = &program.functions.emplace_back(std::move(function));
  return *known;
}

}  // namespace coopref::spirv
