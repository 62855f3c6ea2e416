// OpCooperativeVectorMatrixMulNV and OpCooperativeVectorMatrixMulAddNV, and the rules that all
// instructions on cooperative vectors share.
#pragma once

#include "emulator/matrix/transfer.h"
#include "emulator/matrix/vector_matrix.h"

namespace coopref {

/// What an instruction's constants say. The matrix has M rows and K columns, once it is transposed.
struct VectorProduct {
  VectorTypes types;
  std::uint32_t m, k;
  VectorLayout layout;
  bool transposed, has_bias;

  VectorType input() const { return {types.input, types.packed ? (k + 3) / 4 : k}; }
  VectorType result() const { return {types.result, m}; }
  /// As it lies in memory.
  VectorMatrix matrix(std::uint64_t stride) const {
    return {types.matrix, transposed ? k : m, transposed ? m : k, layout, stride};
  }
};

std::optional<Breach> check_listed(const Capabilities& listed, const VectorType& type);
std::optional<Breach> check_listed(const Capabilities& listed, const VectorProduct& product);
std::optional<Breach> check_layout(const VectorProduct& product);

/// What an address is for, which decides its alignment.
enum class VectorAccess : std::uint8_t { vector, matrix, bias, sum, outer_product };

/// The array that starts at `start`, and the offset into it, must each be aligned.
void require_aligned(const Context& context, VectorAccess access, const Memory& memory,
                     std::uint64_t start, std::uint64_t offset);

/// Multiplies each of the vectors that follow one another in `inputs`, and gives their results in
/// the same way.
Elements multiply_vectors(Context& context, const VectorProduct& product, const Elements& inputs,
                          const Pointer& matrix, std::uint64_t stride,
                          const std::optional<Pointer>& bias);

}  // namespace coopref
