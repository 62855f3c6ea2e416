#include "emulator/explain/search.h"

#include <cmath>
#include <set>

#include "emulator/numeric/parallel.h"

namespace coopref {
namespace {

std::vector<Recipe> distinct_rules(const GemmOperands& operands, const SearchOptions& options) {
  const auto scaling = operands.scales ? std::optional(operands.scales->scaling) : std::nullopt;
  const auto fits = [&](const Form& form) {
    return form.types.a == operands.types.a && form.types.b == operands.types.b &&
           (options.any_accumulator || form.types == operands.types) && form.scaling == scaling &&
           form.path == options.path.value_or(form.path) &&
           form.shape.k == options.instruction_k.value_or(form.shape.k);
  };
  std::vector<Recipe> rules;
  for (const Profile& profile : options.profiles) {
    std::vector<Form> forms = gemm_forms(profile);
    if (profile.capabilities.universal) forms = {gemm_form(profile, {operands.types, scaling})};
    // Of a profile's forms with one rule, the one with the fewest flags speaks for all.
    std::ranges::stable_partition(
        forms, [&](const Form& form) { return form.path == profile.default_path; });
    const std::string prefix = fmt::format("--profile {} ", profile.name);
    for (const Form& form : forms) {
      if (!fits(form)) continue;
      auto rule = std::ranges::find_if(rules, [&](const Recipe& known) {
        return known.summation == form.summation && known.accumulator == form.types.accumulator;
      });
      if (rule == rules.end()) {
        rule = rules.insert(
            rule, {*form.summation, form.types.accumulator, options.order.value_or(GemmOrder{})});
      }
      if (rule->flags.empty() || !rule->flags.back().starts_with(prefix)) {
        rule->flags.push_back(prefix + gemm_flags(profile, form));
      }
    }
  }
  return rules;
}

/// Libraries cut K into a few parts of whole tiles, or promote after a power of two.
std::vector<GemmOrder> library_orders(const GemmOperands& operands, std::size_t k) {
  const std::size_t least_tile = operands.scales ? operands.scales->scaling.size : 8;
  std::set<std::size_t> lengths;
  for (std::size_t length = least_tile; length < k; length *= 2) lengths.insert(length);
  for (std::size_t tile = least_tile; tile <= 256; tile *= 2) {
    for (std::size_t parts = 2; parts <= 64; ++parts)
      lengths.insert(((k - 1) / (parts * tile) + 1) * tile);
  }
  for (std::size_t length = 32; length < k && k <= 8192; length += 32) lengths.insert(length);

  constexpr std::size_t fp8_promotion = 128;
  std::vector<GemmOrder> orders;
  for (const std::size_t length : lengths) {
    if (length >= k) break;
    orders.push_back({.split_k_size = length});
    if (size_of(operands.types.a) == 1 && length > fp8_promotion)
      orders.push_back({length, fp8_promotion});
  }
  return orders;
}

class Comparer {
 public:
  Comparer(const Gemm& gemm, const Observed& observed)
      : gemm_(gemm), observed_(observed), m_(gemm.product(0).m), n_(gemm.product(0).n) {}

  /// Of the elements in a window at the middle of the first product.
  double equal_share(const Recipe& recipe, std::size_t size) const {
    return equal_share(recipe, {0, (m_ - std::min(size, m_)) / 2, (n_ - std::min(size, n_)) / 2},
                       size);
  }

  /// Nearly every wrong recipe fails on the first few elements.
  bool matches(const Recipe& recipe) const {
    constexpr std::size_t size = 256;
    if (equal_share(recipe, 4) < 1 || equal_share(recipe, 32) < 1) return false;
    for (Position at; at.batch < gemm_.batch_size(); ++at.batch) {
      for (at.row = 0; at.row < m_; at.row += size) {
        for (at.column = 0; at.column < n_; at.column += size) {
          if (equal_share(recipe, at, size) < 1) return false;
        }
      }
    }
    return true;
  }

 private:
  double equal_share(const Recipe& recipe, Position at, std::size_t size) const {
    const Type type = observed_.type;
    Product window = gemm_.product(at.batch).results(at.row, at.column, size, size);
    window.types.accumulator = recipe.accumulator;
    Bytes computed(window.m * window.n * size_of(type));
    window.d = {computed.data(), window.n, size_of(type)};
    multiply(recipe.summation, window, recipe.order, type);

    const bool nan_is_known =
        fixes_nan(recipe.summation) && type == recipe.accumulator && recipe.order == GemmOrder{};
    const Strided<const std::uint8_t> got{observed_.bytes.data(), n_, size_of(type)};
    double equal = 0;
    for (std::size_t i = 0; i < window.m; ++i) {
      for (std::size_t j = 0; j < window.n; ++j) {
        const Bits x = read_bits(window.d.at(i, j), got.size);
        const Bits y = read_bits(got.at(at.batch * m_ + at.row + i, at.column + j), got.size);
        equal += x == y || (!nan_is_known && std::isnan(to_double(type, x)) &&
                            std::isnan(to_double(type, y)));
      }
    }
    return equal / static_cast<double>(window.m * window.n);
  }

  const Gemm& gemm_;
  const Observed& observed_;
  std::size_t m_, n_;
};

}  // namespace

std::string format_as(const GemmOrder& order) {
  std::string text;
  if (order.split_k_size) text += fmt::format(" --split-k-size {}", *order.split_k_size);
  if (order.promote_every) text += fmt::format(" --promote-every {}", *order.promote_every);
  return text;
}

SearchResult search_recipes(const Gemm& gemm, const Observed& observed,
                            const SearchOptions& options) {
  const Comparer comparer(gemm, observed);
  const auto matching = [&](const std::vector<Recipe>& recipes) {
    std::vector<char> matches(recipes.size());
    run_in_parallel(recipes.size(), options.threads, [&](std::size_t i) {
      matches[i] = static_cast<char>(comparer.matches(recipes[i]));
    });
    return matches;
  };

  const std::vector<Recipe> rules = distinct_rules(gemm.operands(), options);
  const bool tries_orders = !options.order && is_float(observed.type);
  const auto orders =
      tries_orders ? library_orders(gemm.operands(), gemm.product(0).k) : std::vector<GemmOrder>();
  SearchResult result;
  std::vector<Recipe> reordered;
  for (std::size_t i = 0; const char matches : matching(rules)) {
    Recipe rule = rules[i++];
    if (matches) {
      result.matches.push_back(rule);
      continue;
    }
    for (const GemmOrder& order : orders) {
      rule.order = order;
      reordered.push_back(rule);
    }
  }
  for (std::size_t i = 0; const char matches : matching(reordered)) {
    if (matches) result.matches.push_back(reordered[i]);
    ++i;
  }
  if (!result.matches.empty()) return result;

  for (const Recipe& rule : rules) {
    const double share = comparer.equal_share(rule, 64);
    if (result.nearest && share <= result.nearest_share) continue;
    result.nearest = rule;
    result.nearest_share = share;
  }
  return result;
}

}  // namespace coopref
