// What a device lists: read from a driver, or from a profile.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "emulator/numeric/mul_add.h"
#include "emulator/profiles/matrix_type.h"
#include "emulator/profiles/vectors.h"

namespace coopref {

/// Where a fact about a device comes from, strongest first.
enum class Evidence : std::uint8_t {
  measured,   // on hardware, by this project
  recorded,   // on hardware, by others
  published,  // as a rule, without data
  assumed,
};
constexpr auto names(Evidence) { return name_list("measured", "recorded", "published", "assumed"); }

/// Operations beyond VK_KHR_cooperative_matrix, named as their extensions name them.
enum class Feature : std::uint8_t {
  // VK_NV_cooperative_matrix2 and VK_NV_cooperative_matrix_decode_vector
  reductions,
  conversions,  // of use, and transposition
  per_element_operations,
  tensor_addressing,
  block_loads,
  decode_vector,
  // VK_EXT_cooperative_matrix_maintenance1
  ext_reductions,
  ext_conversions,  // also to an accumulator, and transposition to A or to another component
  ext_per_element_operations,
  ext_get_coordinate,
};
constexpr auto names(Feature) {
  return name_list("reductions", "conversions", "per-element-operations", "tensor-addressing",
                   "block-loads", "decode-vector", "ext-reductions", "ext-conversions",
                   "ext-per-element-operations", "ext-get-coordinate");
}

constexpr bool is_of_maintenance1(Feature feature) { return feature >= Feature::ext_reductions; }

/// Both extensions have reductions, conversions and per-element operations, and a device may offer
/// each through either. This gives maintenance1's feature for NVIDIA's, and any other unchanged.
constexpr Feature in_maintenance1(Feature feature) {
  using enum Feature;
  return feature == reductions               ? ext_reductions
         : feature == conversions            ? ext_conversions
         : feature == per_element_operations ? ext_per_element_operations
                                             : feature;
}

struct Launch {
  std::uint32_t workgroups = 1;
  std::uint32_t subgroups = 1;  // in each workgroup
  std::uint32_t subgroup_size = 32;

  std::uint32_t workgroup_size() const { return subgroups * subgroup_size; }
  std::uint32_t invocations(Scope scope) const {
    return scope == Scope::subgroup ? subgroup_size : workgroup_size();
  }
  bool operator==(const Launch&) const = default;
};

/// A multiply-add that a program asks for.
struct MulAddRequest {
  MulAddTypes types;
  Shape shape;
  Scope scope;
  bool saturating = false;
  std::string_view path;  // empty for the first form that fits
  bool sparse = false;
};
std::string format_as(const MulAddRequest& request);

/// One multiply-add that a device offers.
struct Form {
  std::string path;  // the instruction that performs it, such as "mma" or "wgmma"
  Scope scope = Scope::subgroup;
  MulAddTypes types;
  Shape shape;
  bool flexible = false;  // every multiple of the shape is offered too
  bool saturating = false;
  std::uint32_t invocations = 0;    // the workgroup size that it needs, or 0
  std::uint32_t subgroup_size = 0;  // likewise

  // Only profiles know these.
  std::optional<Summation> summation;
  Evidence evidence = Evidence::assumed;
  std::optional<Scaling> scaling;

  /// A keeps half of its elements. The shape's K counts them all, and the summation only those.
  bool sparse = false;

  /// The type of the operand with this use, at the form's own shape.
  MatrixType operand(Use use) const;
  bool serves(const Launch& launch) const {
    return (invocations == 0 || invocations == launch.workgroup_size()) &&
           (subgroup_size == 0 || subgroup_size == launch.subgroup_size);
  }
};
std::string format_as(const Form& form);

/// One product of a matrix and a cooperative vector that a device offers.
struct VectorForm {
  VectorTypes types;
  bool transposes = false;  // a matrix in an optimal layout may be transposed

  // Only profiles know these.
  std::optional<Summation> summation;
  Evidence evidence = Evidence::assumed;
};
std::string format_as(const VectorForm& form);

/// A device without VK_NV_cooperative_vector has no forms.
struct VectorCapabilities {
  std::vector<VectorForm> forms;
  std::uint32_t max_components = 0;
  std::vector<Type> accumulated;  // the types in which the instructions for training can add

  // Only profiles know these.
  bool widens_float8 = false;  // inputs and optimal layouts keep f16 in place of 8-bit floats
  Evidence layout_evidence = Evidence::assumed;  // that the optimal layouts are the model's

  Type held_as(Type type) const {
    return widens_float8 && is_float(type) && size_of(type) == 1 ? Type::f16 : type;
  }
  /// Without a bias, its type does not count.
  const VectorForm* find_form(VectorTypes types, bool has_bias, bool transposed) const;
  bool lists(Type component) const;
};

struct Capabilities {
  std::vector<Form> forms;         // the first that fits is the one used
  std::vector<Form> scaled_forms;  // with block scales, which only whole products have
  std::vector<Form> sparse_forms;
  VectorCapabilities vectors;
  std::set<Feature> features;
  std::vector<std::uint32_t> subgroup_sizes = {32};
  std::uint32_t max_workgroup_size = 1024;
  std::uint32_t max_dimension = 256;   // of flexible shapes
  std::uint32_t max_decode_width = 8;  // of vector decoders; SPIR-V needs long vectors above 4
  std::uint32_t shared_bytes = 32768;
  std::uint32_t reserved_shared_bytes = 0;  // taken by workgroup-scope matrices
  bool universal = false;                   // no real device: it also accepts what it does not list

  bool has(Feature feature) const { return universal || features.contains(feature); }
  bool lists(const MatrixType& type, const Launch& launch) const;
  const Form* find_form(const MulAddRequest& request, const Launch& launch) const;

  /// Why the launch cannot run, if it cannot. `widest` is the widest scope of its matrices.
  std::optional<std::string> launch_problem(const Launch& launch, Scope widest,
                                            std::uint64_t shared_size) const;
};

}  // namespace coopref
