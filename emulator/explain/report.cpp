#include "emulator/explain/report.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "emulator/explain/accuracy.h"
#include "emulator/explain/trace.h"
#include "emulator/support/json.h"

namespace coopref {
namespace {

/// Whether no form of a matrix unit sums in this way.
bool is_only_fma(const Recipe& recipe) {
  return std::ranges::all_of(recipe.flags, [](const std::string& form) {
    return form.find(fmt::format("--path {}", fma_path)) != form.npos;
  });
}

/// Gathers the findings as lines of text and as JSON.
class Report {
 public:
  Report(const Gemm& gemm, const Observed& observed) : gemm_(gemm), observed_(observed) {}

  void add(const SearchResult& search, std::span<const Profile> tried) {
    json_["matches"] = Json::array();
    if (!search.matches.empty()) line("These give the same bits in every element:");
    for (const Recipe& recipe : search.matches) {
      for (const std::string& form : recipe.flags) line("  {}", add_match(form, recipe));
    }
    if (!search.matches.empty() && std::ranges::all_of(search.matches, is_only_fma))
      line(
          "That is a chain of fused multiply-adds, as in a kernel that does not use the matrix "
          "unit.");
    if (search.strength) add(*search.strength);
    if (!search.matches.empty()) json_["ambiguous"] = !search.rivals.empty();
    if (!search.rivals.empty()) {
      line("The data cannot tell that order from others, such as:");
    } else if (search.strength) {
      line("No other order that was tried matches.");
    }
    for (const Recipe& recipe : search.rivals) {
      for (const std::string& form : recipe.flags) line("  {}", add_match(form, recipe));
    }
    if (search.matches.empty() && tried.size() == 1) {
      line("No order gives these bits under {}, the only profile that was tried.", tried[0].name);
    } else if (search.matches.empty()) {
      line("No profile and order gives these bits.");
    }
    if (const auto& nearest = search.nearest) {
      json_["nearest"] = {{"flags", flags(nearest->flags[0], *nearest)},
                          {"equal_share", search.nearest_share}};
      line("The nearest, equal in {:.1f} % of a sample, is {}", 100 * search.nearest_share,
           flags(nearest->flags[0], *nearest));
    }
  }

  void add(const Accuracy& accuracy, bool as_tf32) {
    if (as_tf32) line("It is outside the error bound of f32, so the operands are taken as tf32.");
    json_["outside_bound"] = accuracy.outside;
    if (const auto& first = accuracy.first_outside) {
      json_["first_outside"] = indices(first->position);
      line("{} of {} elements are further from the exact product than rounding can take them.",
           accuracy.outside, accuracy.elements);
      line("The first is {}: {:.9g}, where the exact value is {:.9g} and the bound {:.2g}.",
           indices(first->position), first->got, first->exact, first->bound);
    } else {
      json_["worst_share_of_bound"] = accuracy.worst_share;
      line("Every element is within the error bound; the worst takes {:.2g} % of it.",
           100 * accuracy.worst_share);
    }
    if (accuracy.likely_cause) {
      json_["likely_cause"] = *accuracy.likely_cause;
      line("Likely cause: {}.", *accuracy.likely_cause);
    }
  }

  void add(const Overflow& overflow) {
    json_["first_overflow"] = {
        {"at", indices(overflow.position)}, {"type", name_of(overflow.type)}, {"k", overflow.k}};
    line("The first overflow is in {}: at k = {} the sum is {:.6g}, beyond the range of {}.",
         indices(overflow.position), overflow.k, overflow.sum, overflow.type);
  }

  void add_trace(const Recipe& recipe, Position position) {
    const Trace trace = trace_element(gemm_, recipe, position, observed_.type);
    const Product product = gemm_.product(position.batch);
    const std::uint32_t size = size_of(observed_.type);
    const Bits got = read_bits(
        &observed_
             .bytes[((position.batch * product.m + position.row) * product.n + position.column) *
                    size],
        size);
    json_["trace"] = {{"flags", flags(recipe.flags[0], recipe)},
                      {"result", trace.result},
                      {"got", got},
                      {"steps", Json::array()}};
    line("\nElement {} by {}", indices(position), flags(recipe.flags[0], recipe));
    for (const Step& step : trace.steps) add(step, recipe.types.accumulator);
    const bool has_chains = std::ranges::count(trace.steps, true, &Step::starts_chain) > 1;
    line("\nResult {}{}{}", describe(observed_.type, trace.result),
         has_chains ? ", the sum of the chains" : "",
         recipe.read(gemm_).operands().epilogue ? ", after the epilogue" : "");
    line("Got    {}", describe(observed_.type, got));
  }

  Explanation finish(bool explained) const { return {text_, pretty_json(json_), explained}; }

 private:
  std::string add_match(const std::string& form, const Recipe& recipe) {
    json_["matches"].push_back({{"flags", flags(form, recipe)}});
    return flags(form, recipe);
  }

  void add(const Strength& strength) {
    const bool strong = strength.is_strong();
    json_["strength"] = strong ? "strong" : "weak";
    line(
        "The match is {}: {} of {} elements in a sample differ from the exact product, rounded "
        "once.",
        strong ? "strong" : "weak", strength.telling, strength.sampled);
    if (!strong)
      line(
          "So an order can match by chance. More elements, or a wider result type, would tell "
          "more.");
  }

  void add(const Step& step, Type type) {
    Json& json = json_["trace"]["steps"].emplace_back(Json{
        {"k", step.first_k}, {"c", step.c}, {"result", step.result}, {"dropped", step.dropped}});
    line("\nk = {} to {}, from c = {}{}", step.first_k, step.first_k + step.length - 1,
         describe(type, step.c), step.starts_chain && step.first_k != 0 ? ", in a new chain" : "");
    if (step.last_place) line("  terms are cut to multiples of 2^{}", *step.last_place);
    for (const Step::Term& term : step.terms) {
      json["terms"].push_back({{"a", term.a}, {"b", term.b}});
      if (step.terms.size() != step.length) json["terms"].back()["k"] = term.k;
      if (term.dropped) json["terms"].back()["dropped"] = *term.dropped;
      line("  {:5}  {:>14.7g} * {:>14.7g} = {:>18a}{}", term.k, term.a, term.b, term.a * term.b,
           term.dropped.value_or(0) != 0 ? fmt::format("  drops {:a}", *term.dropped) : "");
    }
    line("  gives {}{}", describe(type, step.result),
         !std::isfinite(step.dropped) ? ""
         : step.dropped == 0          ? ", exactly"
                                      : fmt::format(", dropping {:a} in all", step.dropped));
  }

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  std::string flags(const std::string& form, const Recipe& recipe) const {
    std::string text = fmt::format("{}{}", form, recipe.order);
    if (const auto epilogue = recipe.read(gemm_).operands().epilogue) {
      if (epilogue->alpha != 1) text += fmt::format(" --alpha {}", epilogue->alpha);
      if (epilogue->c) text += fmt::format(" --beta {}", epilogue->beta);
    }
    if (observed_.type != recipe.types.accumulator)
      text += fmt::format(" --result-type {}", observed_.type);
    return text;
  }

  std::vector<std::size_t> indices(Position at) const {
    if (gemm_.result_shape().size() == 3) return {at.batch, at.row, at.column};
    return {at.row, at.column};
  }

  const Gemm& gemm_;
  const Observed& observed_;
  std::string text_;
  Json json_;
};

[[noreturn]] void refuse(const GemmOperands& operands, const SearchOptions& options) {
  const MulAddTypes types = operands.types;
  if (options.profiles.size() == 1) {
    const auto scaling = operands.scales ? std::optional(operands.scales->scaling) : std::nullopt;
    gemm_form(options.profiles[0], {types, scaling, options.path, options.instruction_k,
                                    operands.kept.has_value()});  // says why
  }
  throw Unsupported(fmt::format("no profile has a {}form for {} with this path and K",
                                operands.kept ? "sparse " : "", types));
}

}  // namespace

Explanation explain_result(const Gemm& gemm, const Observed& observed, const SearchOptions& options,
                           std::optional<Position> traced) {
  const SearchResult search = search_recipes(gemm, observed, options);
  if (search.matches.empty() && !search.nearest) refuse(gemm.operands(), options);
  Report report(gemm, observed);
  report.add(search, options.profiles);
  bool explained = !search.matches.empty();
  if (!explained) {
    const GemmSettings settings{.order = options.order, .threads = options.threads};
    Accuracy accuracy = judge_accuracy(gemm, observed, settings);
    GemmOperands operands = gemm.operands();
    bool as_tf32 = false;
    if (accuracy.outside > 0 && options.tries_tf32(operands.types)) {
      operands.types.a = operands.types.b = Type::tf32;
      const Accuracy coarser = judge_accuracy(Gemm(operands), observed, settings);
      as_tf32 = coarser.outside < accuracy.outside;
      if (as_tf32) accuracy = coarser;
    }
    report.add(accuracy, as_tf32);
    explained = accuracy.outside == 0;
  }
  if (const auto overflow = first_overflow(gemm, observed)) report.add(*overflow);
  if (traced) report.add_trace(search.nearest ? *search.nearest : search.matches[0], *traced);
  return report.finish(explained);
}

}  // namespace coopref
