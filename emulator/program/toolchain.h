// The compilers that a case goes through on its way to a device. They must change no result.
#pragma once

#include <optional>
#include <vector>

#include "emulator/support/names.h"

namespace coopref {

/// On a CUDA device, `glsl` stands for coopref's own CUDA C++.
enum class Language : std::uint8_t { glsl, slang };
constexpr auto names(Language) { return name_list("glsl", "slang"); }

/// A pass of spirv-opt, named by its flag. These are those that keep a shader's meaning, and that
/// have work to do on a compute shader without images.
enum class Pass : std::uint8_t {};
constexpr auto names(Pass) {
  return name_list(
      "ccp", "cfg-cleanup", "code-sink", "combine-access-chains", "compact-ids",
      "convert-local-access-chains", "copy-propagate-arrays", "eliminate-dead-branches",
      "eliminate-dead-code-aggressive", "eliminate-dead-const", "eliminate-dead-functions",
      "eliminate-dead-inserts", "eliminate-dead-members", "eliminate-dead-variables",
      "eliminate-local-single-block", "eliminate-local-single-store", "fix-func-call-param",
      "fix-storage-class", "fold-spec-const-op-composite", "if-conversion",
      "inline-entry-points-exhaustive", "local-redundancy-elimination", "loop-fission=4",
      "loop-fusion=256", "loop-invariant-code-motion", "loop-peeling", "loop-unroll",
      "loop-unroll-partial=2", "loop-unroll-partial=3", "loop-unswitch", "merge-blocks",
      "merge-return", "private-to-local", "reduce-load-size", "redundancy-elimination",
      "remove-duplicates", "remove-unused-interface-variables", "scalar-replacement=0",
      "simplify-instructions", "ssa-rewrite", "strength-reduction", "trim-capabilities",
      "unify-const", "vector-dce");
}

/// How Slang reaches an array, and so which overload of Load and Store it takes. For a shared array
/// the first two mean the array itself, and the others a pointer into it.
enum class Handle : std::uint8_t { structured, byte_address, pointer, coherent };
constexpr auto names(Handle) {
  return name_list("structured", "byte-address", "pointer", "coherent");
}

/// Each API passes over what concerns the other.
struct Toolchain {
  static constexpr std::size_t max_passes = 64;
  static constexpr std::uint32_t max_ptxas_level = 3;

  Language language = Language::glsl;
  /// Slang's accesses to shared arrays stay private, as it writes them, so no barrier orders them.
  bool private_shared = false;
  std::vector<Pass> passes;                  // in order
  std::optional<std::uint32_t> ptxas_level;  // its -O; without one, the driver assembles the PTX

  bool operator==(const Toolchain&) const = default;
};

}  // namespace coopref
