#include "emulator/explain/recipe.h"

#include <algorithm>
#include <set>

#include "emulator/support/multiples.h"

namespace coopref {
namespace {

/// The lengths of CUTLASS's tiles along K, the most common first.
constexpr std::array<std::size_t, 4> cutlass_tiles = {32, 64, 128, 16};

/// Libraries cut K into a few parts of whole tiles, or promote after a power of two. Those lengths
/// come first, and among them the longer, which make fewer parts.
std::vector<std::size_t> part_lengths(const GemmOperands& operands, std::size_t k) {
  const std::size_t least_tile = operands.scales                  ? operands.scales->scaling.size
                                 : size_of(operands.types.a) == 4 ? 4
                                                                  : 8;
  std::set<std::size_t, std::greater<>> usual;
  for (std::size_t length = 8; length < k; length *= 2) {
    if (length >= least_tile) usual.insert(length);
  }
  for (std::size_t tile = least_tile; tile <= 256; tile *= 2) {
    for (std::size_t parts = 2; parts <= 128; ++parts)
      usual.insert(round_up(divide_up(k, parts), tile));
  }
  std::vector<std::size_t> lengths(usual.upper_bound(k), usual.end());
  for (std::size_t length = 32; length < k && k <= 8192; length += 32) {
    if (!usual.contains(length)) lengths.push_back(length);
  }
  return lengths;
}

bool has_bits_below_tf32(const ArrayView& array) {
  for (std::size_t at = 0; at < array.bytes.size(); at += 4) {
    if ((read_bits(&array.bytes[at], 4) & 0x1FFF) != 0) return true;
  }
  return false;
}

/// How many choices it takes to state the order. Nearly every library rounds to tf32.
int choices_in(const GemmOrder& order) {
  return 2 * order.split_k_size.has_value() + order.promote_every.has_value() +
         order.leftover_first.has_value() + order.split_k_reduction.has_value() +
         order.epilogue.has_value();
}

}  // namespace

Gemm Recipe::read(const Gemm& gemm) const {
  GemmOperands operands = gemm.operands();
  if (adds_c_last) {
    operands.epilogue = {.c = {{operands.types.accumulator, *operands.c}}};
    operands.c.reset();
  }
  operands.types = types;
  return Gemm(std::move(operands));
}

std::string format_as(const GemmOrder& order) {
  std::string text;
  const auto flag = [&](std::string_view name, const auto& value) {
    if (value) text += fmt::format(" --{} {}", name, *value);
  };
  flag("tf32-rounding", order.tf32_rounding);
  flag("split-k-size", order.split_k_size);
  flag("split-k-reduction", order.split_k_reduction);
  flag("promote-every", order.promote_every);
  flag("leftover-first", order.leftover_first);
  flag("epilogue", order.epilogue);
  return text;
}

std::vector<Recipe> distinct_rules(const Gemm& gemm, const SearchOptions& options) {
  const GemmOperands& operands = gemm.operands();
  const MulAddTypes given = operands.types;
  const auto scaling = operands.scales ? std::optional(operands.scales->scaling) : std::nullopt;
  const auto fits = [&](const Form& form) {
    const MulAddTypes types = form.types;
    const bool as_tf32 = options.tries_tf32(given) && types.a == Type::tf32;
    return (as_tf32 || (types.a == given.a && types.b == given.b)) &&
           (options.any_accumulator || types.accumulator == given.accumulator) &&
           form.scaling == scaling && form.sparse == operands.kept.has_value() &&
           form.path == options.path.value_or(form.path) &&
           form.shape.k == options.instruction_k.value_or(form.shape.k);
  };
  std::vector<Recipe> rules;
  const auto add = [&](const Profile& profile, const Form& form, bool adds_c_last) {
    auto rule = std::ranges::find_if(rules, [&](const Recipe& known) {
      return known.summation == form.summation && known.types == form.types &&
             known.adds_c_last == adds_c_last;
    });
    if (rule == rules.end())
      rule = rules.insert(rule, {*form.summation, form.types, options.order, adds_c_last});
    const std::string prefix = fmt::format("--profile {} ", profile.name);
    if (rule->flags.empty() || !rule->flags.back().starts_with(prefix))
      rule->flags.push_back(prefix + gemm_flags(profile, form));
  };
  for (const Profile& profile : options.profiles) {
    std::vector<Form> forms = gemm_forms(profile);
    if (profile.capabilities.universal)
      forms = {gemm_form(profile, {given, scaling, {}, {}, operands.kept.has_value()})};
    // Of a profile's forms with one rule, the one with the fewest flags speaks for all.
    std::ranges::stable_partition(
        forms, [&](const Form& form) { return form.path == profile.default_path; });
    // Every profile has this form, so one names it.
    if (has_fma_form(given) && (profile.capabilities.universal || options.profiles.size() == 1))
      forms.push_back(gemm_form(profile, {.types = given, .path = std::string(fma_path)}));
    for (const Form& form : forms) {
      if (!fits(form)) continue;
      if (!operands.c || form.types.accumulator == given.accumulator) add(profile, form, false);
      if (operands.c && is_float(given.accumulator)) add(profile, form, true);
    }
  }
  return rules;
}

std::vector<GemmOrder> library_orders(const Gemm& gemm, Type result, const GemmOrder& given) {
  const GemmOperands& operands = gemm.operands();
  std::vector<GemmOrder> orders = {given};
  if (!is_float(result)) return orders;
  // Gives each order that `suits` the values of a field that is not given.
  const auto vary = [&](auto field, const auto& values, auto suits) {
    if (given.*field) return;
    for (std::size_t i = 0, count = orders.size(); i < count; ++i) {
      if (!suits(orders[i])) continue;
      for (const auto& value : values) orders.emplace_back(GemmOrder(orders[i])).*field = value;
    }
  };
  const auto always = [](const GemmOrder&) { return true; };
  const std::uint32_t size = size_of(operands.types.a);

  vary(&GemmOrder::split_k_size, part_lengths(operands, gemm.product(0).k), always);
  constexpr std::size_t fp8_promotion = 128;
  vary(&GemmOrder::promote_every, std::array{fp8_promotion},
       [&](const GemmOrder& order) { return size == 1 && order.split_k_size > fp8_promotion; });
  // Rounding to a wide result changes nothing, but adding in place still moves the epilogue.
  const auto is_split = [](const GemmOrder& order) { return order.split_k_size.has_value(); };
  if (size_of(result) < 4) {
    vary(&GemmOrder::split_k_reduction,
         std::array{SplitKReduction::output_type, SplitKReduction::in_place}, is_split);
  } else if (operands.epilogue || operands.c) {
    vary(&GemmOrder::split_k_reduction, std::array{SplitKReduction::in_place}, is_split);
  }
  const auto& epilogue = operands.epilogue;
  if (epilogue && epilogue->c && (epilogue->alpha != 1 || epilogue->beta != 1))
    vary(&GemmOrder::epilogue, std::array{EpilogueRounding::fuse_beta}, always);
  if (size_of(result) < 4 && (operands.c || (epilogue && (epilogue->c || epilogue->bias)))) {
    vary(&GemmOrder::epilogue, std::array{EpilogueRounding::round_first},
         [](const GemmOrder& order) { return !order.epilogue; });
  }
  if (size > 1) vary(&GemmOrder::leftover_first, cutlass_tiles, always);
  if (size == 4 && size_of(operands.types.b) == 4 &&
      (has_bits_below_tf32(operands.a) || has_bits_below_tf32(operands.b))) {
    vary(&GemmOrder::tf32_rounding,
         std::array{Tf32Rounding::nearest_even, Tf32Rounding::nearest_away}, always);
  }
  std::ranges::stable_sort(orders, {}, choices_in);
  return orders;
}

bool is_worth_trying(const Recipe& rule, const GemmOrder& order, const GemmOrder& given,
                     const Gemm& gemm) {
  if (order.tf32_rounding && rule.types.a != Type::tf32) return false;
  const auto* nvidia = std::get_if<AlignedSum>(&rule.summation);
  const bool is_cublas = nvidia && rule.types.accumulator == Type::f32;
  if (order.split_k_reduction != given.split_k_reduction && !is_cublas) return false;
  if (order.epilogue != given.epilogue) {
    const bool has_epilogue = rule.adds_c_last || gemm.operands().epilogue;
    if (!has_epilogue || order.split_k_reduction == SplitKReduction::in_place) return false;
    if (order.split_k_size && !is_cublas) return false;
  }
  if (order.leftover_first == given.leftover_first) return true;
  if (!nvidia) return false;

  // A leftover shows only where it cuts a block: in the last part, or in each of the others.
  const std::size_t k = gemm.product(0).k, part = std::min(order.split_k_size.value_or(k), k);
  const auto cuts = [&](std::optional<std::size_t> tile) {
    const auto cut = [&](std::size_t length) {
      const std::size_t leftover = GemmOrder{.leftover_first = tile}.leftover(length);
      return leftover % static_cast<std::size_t>(nvidia->block) == 0 ? 0 : leftover;
    };
    return std::pair(cut(part), cut(part == 0 ? 0 : k % part));
  };
  const auto own = cuts(order.leftover_first);
  return own != cuts(std::nullopt) &&
         *std::ranges::find(cutlass_tiles, own, cuts) == order.leftover_first;
}

}  // namespace coopref
