#include "emulator/simt/kernel_choice.h"

#include <algorithm>

namespace coopref::simt {
namespace {

void choose(const Code& code, const Compute& step, Operation& operation) {
  const ScalarFunction& function = step.function;
  const bool wide = function.to.width == 64;
  const auto is_wide = [](const Scalar& operand) { return operand.width == 64; };
  if (step.watched || (!wide && std::ranges::any_of(step.operands, is_wide))) return;
  operation.kernel = code.kernels.for_function(function);
  const auto& [x, y, z, w] = step.operands;
  operation.results = {step.result, step.result + wide};
  operation.operands = {x.first, y.first, z.first, w.first};
  if (wide) operation.operands = {x.first, x.first + is_wide(x), y.first, y.first + is_wide(y)};
  operation.rows = {.mask = static_cast<Word>(function.to.mask()), .width = function.from.width};
}

void choose(const Code& code, const Copy& step, Operation& operation) {
  if ((step.from.count != 1 && code.program.checks) || step.has_matrices) return;
  operation.kernel = code.kernels.copy;
  operation.results = {step.to, step.to};
  operation.operands = {step.from.first};
  operation.rows.count = step.from.count;
}

void choose(const Code& code, const Index& step, Operation& operation) {
  constexpr Bits reach = Bits{1} << 31;  // of the distances that the kernel adds
  if (step.index.width > 32 || step.stride >= reach || step.displacement >= reach) return;
  Bits limit = std::min(reach / std::max<Bits>(step.stride, 1), Bits{1} << (step.index.width - 1));
  if (step.length != 0) limit = std::min<Bits>(limit, step.length);
  operation.kernel = code.kernels.index;
  operation.results = {step.result, step.result + 1};
  operation.operands = {step.base, step.base + 1, step.index.first};
  operation.rows = {.limit = static_cast<Word>(limit),
                    .stride = static_cast<Word>(step.stride),
                    .displacement = static_cast<Word>(step.displacement)};
}

void choose(const Code& code, const Undefine& step, Operation& operation) {
  if (code.program.checks) return;
  operation.kernel = code.kernels.clear;
  operation.results = {step.variable.first, step.variable.first};
  operation.rows.count = step.variable.count;
}

void skip_once_done(const Code& code, Register done, Operation& operation) {
  operation.kernel = code.kernels.is_done;
  operation.operands = {done};
}

void choose(const Code& code, const Load& step, Operation& operation) {
  if (step.done) return skip_once_done(code, *step.done, operation);
  if (code.program.checks || !step.region) return;
  if (step.runs.size() != 1 || step.runs.front().offset != 0) return;
  const std::vector<Run::Field>& fields = step.runs.front().fields;
  const Scalar first = fields.front().value;
  const auto differs = [&](const Run::Field& field) { return field.value.width != first.width; };
  if (std::ranges::any_of(fields, differs)) return;
  operation.rows = {.alignment = step.at.alignment, .count = static_cast<Word>(fields.size())};
  operation.kernel = code.kernels.load(first.width, operation.rows.count);
  operation.results = {first.first, first.first};
  operation.operands = {step.at.pointer, step.at.pointer + 1, code.window(*step.region)};
}

void choose(const Code& code, const Visit& step, Operation& operation) {
  if (step.done) skip_once_done(code, *step.done, operation);
}

/// Kernels run only while no active lane is under an undefined branch, so no paths need joining.
void choose(const Code&, const JoinPaths&, Operation& operation) {
  operation.kernel = [](const RowOperation&, Word*, const Word*, std::uint32_t) { return true; };
}

}  // namespace

void choose_kernel(const Code& code, Operation& operation) {
  std::visit(
      [&](const auto& step) {
        if constexpr (requires { choose(code, step, operation); }) choose(code, step, operation);
      },
      *operation.step);
  const auto row = [&](Register at) { return at * row_length(code.program.launch.subgroup_size); };
  operation.rows.result = row(operation.results[0]);
  std::ranges::transform(operation.operands, operation.rows.operands.begin(), row);
}

}  // namespace coopref::simt
