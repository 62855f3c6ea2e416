#include "emulator/program/frame.h"

#include <algorithm>

#include "emulator/matrix/fragment.h"
#include "emulator/program/walk.h"

namespace coopref {

Frame::Frame(Context& context, const Program& program, std::vector<Memory>& arrays,
             Matrices& workgroup_matrices, std::uint32_t subgroup)
    : context_(context),
      program_(program),
      arrays_(arrays),
      workgroup_matrices_(workgroup_matrices),
      subgroup_(subgroup),
      matrices_(program.matrices.size()),
      lengths_(program.matrices.size()) {
  for (const TensorLayoutType& type : program.layouts) layouts_.push_back({type});
  for (const TensorViewType& type : program.views) views_.push_back({type});
}

Element Frame::read(const Expr& node, std::uint32_t) {
  if (node.kind == Expr::Kind::counter) return {counters_[node.index]};
  if (node.kind == Expr::Kind::workgroup_id) return {context_.agent.workgroup};
  if (node.kind == Expr::Kind::subgroup_id) return {subgroup_};
  std::uint32_t& known = lengths_[node.index];
  if (known == 0) known = length(context_, program_[MatrixId{node.index}]);
  return {known};
}

std::optional<Matrix>& Frame::slot(MatrixId id) {
  return (program_[id].scope == Scope::workgroup ? workgroup_matrices_ : matrices_)[id.index];
}

Matrix& Frame::operator[](MatrixId id) {
  std::optional<Matrix>& matrix = slot(id);
  if (!matrix) matrix = Matrix::undefined(program_[id]);
  return *matrix;
}

void Frame::set_counter(CounterId counter, std::uint32_t value) {
  if (counter.index >= counters_.size()) counters_.resize(counter.index + 1);
  counters_[counter.index] = value;
}

bool Frame::agrees_with(Frame& other, const Statement& statement) {
  const auto parts = parts_of(statement);
  using std::ranges::all_of;
  return all_of(parts.expressions,
                [&](auto* x) { return value(*x).bits == other.value(*x).bits; }) &&
         all_of(parts.layouts,
                [&](auto* t) { return layouts_[t->index] == other.layouts_[t->index]; }) &&
         all_of(parts.views, [&](auto* v) { return views_[v->index] == other.views_[v->index]; });
}

Pointer Frame::pointer(ArrayId array, const Expr& element) {
  const std::uint32_t entry_size = program_[array].entry_size();
  return {arrays_[array.index], std::uint64_t{index(element)} * entry_size, entry_size};
}

}  // namespace coopref
