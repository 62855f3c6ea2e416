// The operands and flags that `gemm` and `explain` share.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "emulator/api/gemm_problem.h"

namespace coopref::cli {

struct GemmArguments {
  std::string a, b;
  std::optional<std::string> c, a_scales, b_scales, bias, result_type;
  GemmOptions options;  // but for the profile and the arrays

  /// All but the three arrays, whose places differ between the commands.
  void declare_flags(Command& command);
};

/// A .npy file's matrix, and NumPy's letter for its dtype.
struct MatrixFile {
  HostMatrix matrix;
  char kind;

  explicit MatrixFile(const std::string& path);
};

/// The arrays that the arguments name, checked against their types.
class GemmFiles {
 public:
  explicit GemmFiles(const GemmArguments& arguments);
  GemmFiles(const GemmFiles&) = delete;

  const GemmProblem& problem() const { return *problem_; }
  std::optional<char> c_kind() const { return c_kind_; }

 private:
  GemmOptions options_;
  HostMatrix a_, b_;
  std::optional<HostMatrix> c_;
  std::optional<char> c_kind_;
  std::optional<GemmProblem> problem_;
};

}  // namespace coopref::cli
