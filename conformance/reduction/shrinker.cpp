#include "conformance/reduction/shrinker.h"

#include <algorithm>

#include "conformance/judge.h"
#include "conformance/reduction/edits.h"
#include "conformance/reduction/prune.h"
#include "emulator/program/frame.h"
#include "emulator/program/support.h"
#include "emulator/program/validate.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// Compared from left to right. Every step lowers it, so reduction ends.
auto cost(const Case& test) {
  const Program& program = test.program;
  std::size_t statements = 0, details = program.specialized_shapes + program.views.size() +
                                        program.functions.size();
  std::size_t elements = 0, constants = 0, bytes = 0, nonzero = 0;
  for (const Statement* statement : all_statements(program.body)) {
    const auto* load = statement->as<op::Load>();
    const auto* store = statement->as<op::Store>();
    statements += load || store || statement->as<op::LoadVector>() ? 1 : 2;
    details += (load && load->layout != MemoryLayout::row_major) +
               (store && store->layout != MemoryLayout::row_major);
    details += load && load->stride.kind == Expr::Kind::constant && load->stride.bits == 0;
    if (const auto* product = statement->as<op::MulAdd>()) details += product->saturating;
    if (const auto* conversion = statement->as<op::Convert>()) details += conversion->saturating;
    if (const auto* reduction = statement->as<op::Reduce>())
      details += reduction->mask != ReduceMask::row;
    if (const auto* loop = statement->as<op::Loop>()) details += loop->unroll;
    if (const auto* via = via_of(*statement)) details += via->size();
    if (const auto* tensor = statement->as<op::LoadTensor>())
      details += tensor->vector_width.has_value();
    const auto parts = parts_of(*statement);
    for (const ArrayId* id : parts.arrays) {
      const Array& array = program[*id];
      details += (array.storage == Storage::shared) + (array.width > 1) +
                 (!parts.matrices.empty() && array.scalar != program[*parts.matrices[0]].component);
    }
  }
  for_each_expression(program, [&](const Expr& node) {
    details += 1 + (node.spelling != ConstantKind::literal) + (node.kind != Expr::Kind::constant);
    constants += std::bit_width(node.bits) + std::popcount(node.bits);
  });
  for (const auto& [type, home] : program.matrices) {
    details += (home != MatrixPlacement::local) + (type.scope == Scope::workgroup) +
               (type.use != Use::accumulator);
    elements += type.size();
  }
  for (const TensorLayoutType& type : program.layouts)
    details += type.rank + (type.clamp_mode != ClampMode::undefined);
  for (const TensorViewType& type : program.views)
    details += !std::ranges::is_sorted(type.permutation) + type.has_dimensions;
  const Toolchain& tools = program.toolchain;
  details += (tools.language != Language::glsl) + tools.private_shared + tools.passes.size() +
             tools.ptxas_level.has_value();
  for (const Array& array : program.arrays) {
    details += array.handle != Handle::structured;
    bytes += array.size();
  }
  for (const Bytes& input : test.inputs) nonzero += input.size() - std::ranges::count(input, 0);
  return std::tuple(statements, test.launch.workgroups * test.launch.subgroups, details, elements,
                    constants, bytes, nonzero);
}

/// Performs the statement, and notes what it met.
Observation observe(Frame& frame, const Statement& statement) {
  Observation seen;
  std::visit(
      [&](const auto& operation) {
        if constexpr (requires { operation.element; }) {
          const Pointer pointer = frame.pointer(operation.array, operation.element);
          const std::span bytes(pointer.memory.data(), pointer.memory.size());
          seen.memory.assign(bytes.begin() + std::ptrdiff_t(std::min(pointer.offset, bytes.size())),
                             bytes.end());
          if constexpr (requires { operation.stride; }) {
            seen.pitch = frame.index(operation.stride) * pointer.entry_size;
          } else {
            seen.layout = frame[operation.layout];
            if (operation.view) seen.view = *frame.view(operation.view);
          }
        }
      },
      statement);
  frame.perform(statement);
  if (const auto result = result_of(statement)) seen.result = frame[*result];
  return seen;
}

}  // namespace

Shrinker::Shrinker(Case test, const Capabilities& listed, const std::optional<Profile>& profile,
                   Depth depth)
    : listed_(&listed), profile_(&profile) {
  Observations seen;
  const auto perform = [&](Frame& frame, const Statement& statement) {
    if (seen.contains(&statement)) return frame.perform(statement);
    seen.emplace(&statement, observe(frame, statement));
  };
  const bool portable = expect(test, profile, perform).portability.portable;
  Edits edits;
  add_structure_edits(edits, test, seen);
  add_access_edits(edits, test, seen);
  if (depth == Depth::values) add_value_edits(edits, test);
  state_ = std::make_shared<State>(std::move(test), portable, std::move(edits));
}

std::optional<Case> Shrinker::candidate(std::size_t edit) const {
  Case edited = state_->test;
  state_->edits[edit](edited);
  prune(edited);
  if (cost(edited) >= cost(state_->test)) return std::nullopt;
  try {
    validate(edited);
    if (why_unsupported(edited, *listed_)) return std::nullopt;
    if (expect(edited, *profile_).portability.portable < state_->portable) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // edits are blind, and most break one rule or another
  }
  return edited;
}

}  // namespace coopref
