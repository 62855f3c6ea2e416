// What the statements on cooperative vectors need and do.
#pragma once

#include <functional>
#include <map>

#include "emulator/matrix/vector_product.h"
#include "emulator/program/case.h"

namespace coopref {

VectorProduct product_of(const op::VectorMulAdd& statement);

bool is_on_vectors(const Statement& statement);
/// The type of the vector that a statement defines, if it defines one.
std::optional<VectorType> vector_defined_by(const Statement& statement);

using VectorsInScope = std::map<VectorId, VectorType>;

/// Why a statement on vectors is invalid, if it is. Its arrays and vectors must be declared.
std::optional<std::string> vector_problem(const Program& program, const Statement& statement,
                                          const VectorsInScope& vectors);
/// What a device lacks for a statement, as far as its vectors go.
std::optional<Breach> check_vectors_listed(const Capabilities& listed, const Statement& statement);

/// The vectors of the invocation that is running.
class VectorFrame {
 public:
  using Index = std::function<std::uint32_t(const Expr&)>;

  VectorFrame(Context& context, std::vector<Memory>& arrays, Index index)
      : context_(context), arrays_(arrays), index_(std::move(index)) {}

  /// Under a branch on an undefined value, `defined` is false, and so is all that is stored.
  void perform(const Statement& statement, bool defined);

 private:
  Pointer pointer(ArrayId array, const Expr& offset, VectorAccess access);
  Elements run(const op::LoadVector& load);
  Elements run(const op::VectorMulAdd& statement);
  Elements run(const op::VectorArithmetic& arithmetic);
  Elements run(const op::ConvertVector& conversion);
  void store(const op::StoreVector& statement, bool defined);

  Context& context_;
  std::vector<Memory>& arrays_;
  Index index_;
  std::map<VectorId, Elements> vectors_;
};

}  // namespace coopref
