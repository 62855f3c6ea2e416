// The operands and flags that `gemm` and `explain` share.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/support/npy.h"

namespace coopref::cli {

struct GemmArguments {
  std::string a, b;
  std::optional<std::string> c, types, scaling, a_scales, b_scales;
  std::optional<std::string> path, result_type;
  std::optional<std::uint32_t> instruction_k;
  std::optional<std::uint64_t> promote_every, split_k_size;
  std::uint32_t threads = 0;

  /// All but the three arrays, whose places differ between the commands.
  void declare_flags(Command& command);
  GemmOptions options() const;
};

/// The arrays that the arguments name, checked against their types.
class GemmFiles {
 public:
  explicit GemmFiles(const GemmArguments& arguments);
  GemmFiles(const GemmFiles&) = delete;

  const Gemm& gemm() const { return gemm_; }
  const GemmRequest& request() const { return request_; }
  const std::optional<NpyArray>& c() const { return c_; }

 private:
  GemmOperands operands(const GemmArguments& arguments) const;

  NpyArray a_, b_;
  std::optional<NpyArray> c_, a_scales_, b_scales_;
  GemmRequest request_;
  Gemm gemm_;
};

/// The type that NumPy's dtype names, if there is one.
std::optional<Type> type_of(const NpyArray& array);

/// NumPy's letter for the type; unsigned integers stand in for the floats that it lacks.
char kind_of(Type type);

/// The array as elements of `type`. Throws InvalidInput if its dtype cannot hold them.
ArrayView view_as(Type type, const NpyArray& array, std::string_view file);

}  // namespace coopref::cli
