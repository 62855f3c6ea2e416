// One scope instance's variables, and the statements that hand them to the matrix model.
#pragma once

#include "emulator/matrix/matrix.h"
#include "emulator/program/evaluate.h"

namespace coopref {

/// What the statements of one subgroup see. Workgroup-scope matrices are shared with the others.
class Frame : public Environment {
 public:
  using Matrices = std::vector<std::optional<Matrix>>;

  Frame(Context& context, const Program& program, std::vector<Memory>& arrays,
        Matrices& workgroup_matrices, std::uint32_t subgroup);

  /// Performs any statement but a barrier and those that hold blocks or stand in one invocation.
  void perform(const Statement& statement);
  Element read(const Expr& node, std::uint32_t position) override;

  Context& context() { return context_; }
  const Program& program() const { return program_; }
  Matrix& operator[](MatrixId id);
  TensorLayout& operator[](LayoutId id) { return layouts_[id.index]; }
  TensorView* view(const std::optional<ViewId>& id) { return id ? &views_[id->index] : nullptr; }
  Pointer pointer(ArrayId array, const Expr& element);
  Element value(const Expr& expr) { return evaluate(context_, expr, *this); }
  std::uint32_t index(const Expr& expr) { return evaluate_index(context_, expr, *this); }
  std::uint32_t subgroup() const { return subgroup_; }
  void set_counter(CounterId counter, std::uint32_t value);

  /// Whether the two give a statement the same scalars, layouts and views.
  bool agrees_with(Frame& other, const Statement& statement);

 private:
  std::optional<Matrix>& slot(MatrixId id);

  Context& context_;
  const Program& program_;
  std::vector<Memory>& arrays_;
  Matrices& workgroup_matrices_;
  std::uint32_t subgroup_;
  Matrices matrices_;
  std::vector<TensorLayout> layouts_;
  std::vector<TensorView> views_;
  std::vector<std::uint32_t> counters_;
  std::vector<std::uint32_t> lengths_;  // 0 until asked for
};

}  // namespace coopref
