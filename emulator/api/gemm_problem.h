// The arguments of a whole product, checked alike for C++, Python and the commands.
#pragma once

#include <functional>
#include <memory>

#include "coopref/gemm.h"
#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"

namespace coopref {

/// What messages call an argument such as "A" or "split_k_size": for a command, its file or flag.
using ArgumentName = std::function<std::string(std::string_view)>;

/// Whether elements of type `given` may stand for values of type `meant`.
bool holds(Type given, Type meant);

/// The matrix as elements of `type`. Throws InvalidInput if it cannot hold them.
ArrayView view_as(Type type, const HostMatrix& matrix, std::string_view name);

/// The type of a device's result, if its elements tell. Raw bits are of the accumulator's type, or
/// else of A's if that has 16 bits.
std::optional<Type> result_type_of(const HostMatrix& got, MulAddTypes types);

/// It refers to the matrices, the scales among them.
struct GemmProblem {
  GemmRequest request;
  Gemm gemm;
  GemmSettings settings;
  std::shared_ptr<const Bytes> kept;  // which `gemm` refers to, if A is sparse
};

/// `result` is the type of the caller's elements; by default the accumulator's.
GemmProblem pose_gemm(
    const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
    const std::optional<HostMatrix>& c, std::optional<Type> result,
    const ArgumentName& name = [](std::string_view argument) { return std::string(argument); });

}  // namespace coopref
