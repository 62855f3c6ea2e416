// The rules whose breach makes a program invalid or undefined. See docs/reference/rules.md.
#pragma once

#include "emulator/support/names.h"

namespace coopref {

enum class Rule : std::uint8_t {
  // The emulator can go on after these, so they may be allowed.
  unlisted_type,
  unlisted_feature,
  invalid_launch,
  misaligned,
  ambiguous_alignment,
  store_stride,
  out_of_bounds,
  data_race,
  data_race_in_subgroup,
  same_value_race,
  private_access,
  overlapping_store,
  uninitialized,
  saturating_overflow,
  integer_division,
  float_to_integer,
  conflicting_copies,
  layout_stride,
  tensor_coordinate,
  tensor_wrap,
  clamp_extent,
  wide_clamp_value,
  decoder_mismatch,
  non_uniform,
  integer_overflow,
  store_block,
  async_race,
  proxy_fence,
  tensor_map_fence,
  mbarrier_phase,
  absent_block,
  wgmma_registers,
  sparse_metadata,
  vector_layout,
  modified_matrix,
  // Warnings: shipping libraries break these on purpose, and hardware tolerates it.
  cp_async_proxy,
  read_proxy,
  early_accumulator,
  wgmma_fence,
  narrow_scope,
  // After these the program has no meaning.
  divergent,
  type_mismatch,
  no_arithmetic,
  ambiguous_mul_add,
  negative_stride,
  storage_class,
  component_index,
  tensor_rank,
  view_permutation,
  view_rank,
  zero_extent,
  decode_vector_width,
  tangled_callback,
  reduce_shape,
  invalid_operand,
  mbarrier_state,
  unreachable,
  step_limit,
  deadlock,
};

constexpr auto names(Rule) {
  return name_list(
      "unlisted-type", "unlisted-feature", "invalid-launch", "misaligned", "ambiguous-alignment",
      "store-stride", "out-of-bounds", "data-race", "data-race-in-subgroup", "same-value-race",
      "private-access", "overlapping-store", "uninitialized", "saturating-overflow",
      "integer-division", "float-to-integer", "conflicting-copies", "layout-stride",
      "tensor-coordinate", "tensor-wrap", "clamp-extent", "wide-clamp-value", "decoder-mismatch",
      "non-uniform", "integer-overflow", "store-block", "async-race", "proxy-fence",
      "tensor-map-fence", "mbarrier-phase", "absent-block", "wgmma-registers", "sparse-metadata",
      "vector-layout", "modified-matrix", "cp-async-proxy", "read-proxy", "early-accumulator",
      "wgmma-fence", "narrow-scope", "divergent", "type-mismatch", "no-arithmetic",
      "ambiguous-mul-add", "negative-stride", "storage-class", "component-index", "tensor-rank",
      "view-permutation", "view-rank", "zero-extent", "decode-vector-width", "tangled-callback",
      "reduce-shape", "invalid-operand", "mbarrier-state", "unreachable", "step-limit", "deadlock");
}

constexpr bool can_be_allowed(Rule rule) { return rule < Rule::divergent; }
constexpr bool is_warning(Rule rule) {
  return rule >= Rule::cp_async_proxy && can_be_allowed(rule);
}

/// The rule of this name, which a user wants a run to go on after.
inline Rule parse_allowed_rule(std::string_view name) {
  const Rule rule = parse_name<Rule>(name);
  if (can_be_allowed(rule)) return rule;
  throw InvalidInput(fmt::format("{} cannot be allowed: the run has no meaning after it", rule));
}

/// Why something breaks a rule.
struct Breach {
  Rule rule;
  std::string detail;
};

/// What coopref throws as UndefinedBehavior, so that no caller has to read the rule off the text.
class BrokenRule : public UndefinedBehavior {
 public:
  /// The message starts with the rule's name.
  BrokenRule(Rule broken, const std::string& message) : UndefinedBehavior(message), rule(broken) {}

  Rule rule;
};

}  // namespace coopref
