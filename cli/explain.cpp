#include <charconv>
#include <cmath>
#include <ranges>

#include <nlohmann/json.hpp>

#include "cli/gemm_arguments.h"
#include "emulator/explain/accuracy.h"
#include "emulator/explain/trace.h"
#include "emulator/support/json.h"

namespace coopref::cli {
namespace {

struct Arguments : GemmArguments {
  std::string got;
  std::optional<std::string> profile, at;
  bool json = false;
};

Position parse_position(std::string_view text, const std::vector<std::size_t>& shape) {
  std::vector<std::size_t> indices;
  bool valid = true;
  for (const auto part : std::views::split(text, ',')) {
    const auto [end, error] =
        std::from_chars(part.data(), part.data() + part.size(), indices.emplace_back());
    valid &= error == std::errc() && end == part.data() + part.size();
  }
  if (!valid || !std::ranges::equal(indices, shape, std::less())) {
    throw InvalidInput(fmt::format("--at: {:?} is not {}ROW,COL within the shape {}", text,
                                   shape.size() == 3 ? "BATCH," : "", shape));
  }
  return {shape.size() == 3 ? indices[0] : 0, indices.end()[-2], indices.back()};
}

/// The dtype tells. Raw bits are of the accumulator's type, or of A's if they are narrower.
Type result_type(const Arguments& arguments, MulAddTypes types, const NpyArray& got) {
  if (const auto given = arguments.options().result_type) return *given;
  if (const auto told = type_of(got); told && is_float(*told) && is_float(types.accumulator))
    return *told;
  return is_float(types.a) && got.element_size == size_of(types.a) &&
                 got.element_size < size_of(types.accumulator)
             ? types.a
             : types.accumulator;
}

SearchOptions search_options(const Arguments& arguments) {
  SearchOptions options{.path = arguments.path,
                        .instruction_k = arguments.instruction_k,
                        .any_accumulator = !arguments.types && !arguments.c,
                        .threads = arguments.threads};
  for (const auto& name :
       arguments.profile ? std::vector{*arguments.profile} : builtin_profile_names()) {
    options.profiles.push_back(load_profile(name));
  }
  if (const GemmOrder order = arguments.options().order; order != GemmOrder{})
    options.order = order;
  return options;
}

/// Gathers the findings as lines of text and as JSON.
class Report {
 public:
  Report(const Gemm& gemm, const Observed& observed) : gemm_(gemm), observed_(observed) {}

  void add(const SearchResult& search) {
    json_["matches"] = Json::array();
    if (!search.matches.empty()) line("These give the same bits in every element:");
    for (const Recipe& recipe : search.matches) {
      for (const std::string& form : recipe.flags) {
        json_["matches"].push_back(flags(form, recipe));
        line("  {}", flags(form, recipe));
      }
    }
    if (search.matches.empty()) line("No profile and order gives these bits.");
    if (const auto& nearest = search.nearest) {
      json_["nearest"] = {{"flags", flags(nearest->flags[0], *nearest)},
                          {"equal_share", search.nearest_share}};
      line("The nearest, equal in {:.1f} % of a sample, is {}", 100 * search.nearest_share,
           flags(nearest->flags[0], *nearest));
    }
  }

  void add(const Accuracy& accuracy) {
    json_["outside_bound"] = accuracy.outside;
    json_["worst_share_of_bound"] = accuracy.worst_share;
    if (const auto& first = accuracy.first_outside) {
      json_["first_outside"] = indices(first->position);
      line("{} of {} elements are further from the exact product than rounding can take them.",
           accuracy.outside, accuracy.elements);
      line("The first is {}: {:.9g}, where the exact value is {:.9g} and the bound {:.2g}.",
           indices(first->position), first->got, first->exact, first->bound);
    } else {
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
    for (const Step& step : trace.steps) add(step, recipe.accumulator);
    line("\nResult {}{}", describe(observed_.type, trace.result),
         recipe.order == GemmOrder{} ? "" : ", the sum of the chains");
    line("Got    {}", describe(observed_.type, got));
  }

  std::string text(bool as_json) const { return as_json ? pretty_json(json_) : text_; }

 private:
  void add(const Step& step, Type type) {
    Json& json = json_["trace"]["steps"].emplace_back(Json{
        {"k", step.first_k}, {"c", step.c}, {"result", step.result}, {"dropped", step.dropped}});
    line("\nk = {} to {}, from c = {}{}", step.first_k, step.first_k + step.terms.size() - 1,
         describe(type, step.c), step.starts_chain && step.first_k != 0 ? ", in a new chain" : "");
    if (step.last_place) line("  terms are cut to multiples of 2^{}", *step.last_place);
    for (std::size_t k = step.first_k; const Step::Term& term : step.terms) {
      json["terms"].push_back({{"a", term.a}, {"b", term.b}});
      if (term.dropped) json["terms"].back()["dropped"] = *term.dropped;
      line("  {:5}  {:>14.7g} * {:>14.7g} = {:>18a}{}", k++, term.a, term.b, term.a * term.b,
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
    return fmt::format("{}{}{}", form, recipe.order,
                       observed_.type == recipe.accumulator
                           ? ""
                           : fmt::format(" --result-type {}", observed_.type));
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

ExitCode explain(const Arguments& arguments) {
  const GemmFiles files(arguments);
  const Gemm& gemm = files.gemm();
  const NpyArray got = read_npy(arguments.got);
  const Type type = result_type(arguments, files.request().types, got);
  const Observed observed{type, view_as(type, got, arguments.got).bytes};
  if (got.shape != gemm.result_shape()) {
    throw InvalidInput(fmt::format("{} has shape {}, but the product has {}", arguments.got,
                                   got.shape, gemm.result_shape()));
  }
  if (got.bytes.empty()) throw InvalidInput(fmt::format("{} is empty", arguments.got));
  gemm.check({.order = arguments.options().order, .result_type = type});
  const auto position =
      arguments.at ? std::optional(parse_position(*arguments.at, got.shape)) : std::nullopt;

  const SearchOptions options = search_options(arguments);
  const SearchResult search = search_recipes(gemm, observed, options);
  if (search.matches.empty() && !search.nearest)
    gemm_form(options.profiles[0], files.request());  // says why
  Report report(gemm, observed);
  report.add(search);
  bool explained = !search.matches.empty();
  if (!explained) {
    const Accuracy accuracy = judge_accuracy(gemm, observed, arguments.threads);
    report.add(accuracy);
    explained = accuracy.outside == 0;
  }
  if (const auto overflow = first_overflow(gemm, observed)) report.add(*overflow);
  if (position)
    report.add_trace(search.nearest ? *search.nearest : search.matches.at(0), *position);
  fmt::print("{}", report.text(arguments.json));
  return explained ? ExitCode::success : ExitCode::difference;
}

}  // namespace

void add_explain(Command command) {
  auto& arguments = command.run(explain);
  command.required("A", arguments.a, "A .npy matrix, M x K, or a batch of them");
  command.required("B", arguments.b, "K x N");
  command.required("GOT", arguments.got, "M x N: the result to explain");
  command.option("-c", arguments.c, "C, M x N, if the accumulator did not start from zero");
  command.option("--profile", arguments.profile, "Try only this one");
  command.option("--at", arguments.at,
                 "[BATCH,]ROW,COL: show this element's terms and what each step drops");
  arguments.declare_flags(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
