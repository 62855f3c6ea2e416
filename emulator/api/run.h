// What the typed API's operations find on their thread during Emulator::run.
#pragma once

#include <deque>

#include "coopref/core.h"
#include "emulator/matrix/fragment.h"

namespace coopref::core {

struct Machine {
  Profile profile;
  Launch launch;
  Options options;
};

class Run : public std::enable_shared_from_this<Run> {
 public:
  explicit Run(std::shared_ptr<const Machine> machine);

  /// Throws InvalidInput outside Emulator::run.
  static Run& current();
  static bool allows(Rule rule);

  Context& context() { return context_; }
  const LaneLayout& lanes(const MatrixType& type);

  /// Starts a collective operation that makes a matrix of this kind.
  MatrixType begin(const Kind& kind);

  std::optional<std::uint32_t> invocation;  // within each_invocation

 private:
  std::shared_ptr<const Machine> machine_;
  Context context_;
  std::deque<std::pair<MatrixType, LaneLayout>> lanes_;
};

struct Value::State {
  Matrix matrix;
  // Once a component is written, these take the matrix's place. They refer to the run's context.
  std::shared_ptr<Run> run;
  std::optional<Fragments> fragments;
};

MatrixType matrix_type(const Kind& kind);
Value value_of(const Kind& kind, Matrix matrix);
std::shared_ptr<const Matrix> whole(const Value& value);

}  // namespace coopref::core
