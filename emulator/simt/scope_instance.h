// The subgroups of one scope instance, met at a collective step.
#pragma once

#include "emulator/simt/subgroup.h"

namespace coopref::simt {

class ScopeInstance {
 public:
  explicit ScopeInstance(std::span<Subgroup> subgroups)
      : members(subgroups),
        context(subgroups.front().context),
        workgroup(subgroups.front().workgroup) {}

  std::span<Subgroup> members;
  Context& context;
  Workgroup& workgroup;

  /// The origin of an undefined value on which any of its invocations has branched.
  std::optional<Site> doubt() const;

  /// An operand that all invocations must agree on; `what` names it in messages.
  LaneValue uniform(Scalar operand, std::string_view what) const;
  /// The same for one that decides an address, and so must be defined.
  Bits addressing(Scalar operand, std::string_view what) const;

  /// The value whole, joined from the invocations' components if they have changed any.
  const MatrixValue& matrix(Register at) const;
  void set(const MatrixRegister& to, Matrix&& matrix, const History& history) const;

 private:
  Matrix joined(Register at) const;
};

}  // namespace coopref::simt
