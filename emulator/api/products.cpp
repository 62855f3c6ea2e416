// `gemm` for C++ and Python, and the judgements behind their matchers.
#include <cmath>

#include "coopref/gemm.h"
#include "emulator/api/argument.h"
#include "emulator/explain/accuracy.h"
#include "emulator/explain/report.h"
#include "emulator/profiles/profile_json.h"

namespace coopref {
namespace core {
namespace {

/// Whether elements of type `given` may stand for values of type `meant`.
bool holds(Type given, Type meant) {
  const bool raw = !is_float(given) && !is_signed_integer(given) &&
                   size_of(given) == size_of(meant) &&
                   (is_float(meant) || format_of(meant).width < 8);
  return given == meant || raw || (given == Type::f32 && meant == Type::tf32) ||
         (given == Type::s8 && meant == Type::s4);
}

ArrayView view_as(Type type, const HostMatrix& matrix, std::string_view name) {
  if (!holds(matrix.type, type)) {
    throw InvalidInput(
        fmt::format("{} holds {}, which is neither {} nor its raw bits", name, matrix.type, type));
  }
  return {matrix.shape, matrix.bytes};
}

std::size_t count_of(const std::vector<std::size_t>& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

void check_result_shape(const HostMatrix& got, const std::vector<std::size_t>& shape) {
  const bool flat = got.shape.size() == 1 || shape.size() == 1;
  if ((!flat && got.shape != shape) || got.bytes.size() != count_of(shape) * size_of(got.type)) {
    throw InvalidInput(fmt::format("got has shape {}, but {} is expected", got.shape, shape));
  }
}

std::optional<std::string> first_difference(const HostMatrix& got, const HostMatrix& expected,
                                            bool any_nan) {
  check_result_shape(got, expected.shape);
  const Type type = expected.type;
  const std::uint32_t size = size_of(type);
  const auto at = [&](const HostMatrix& matrix, std::size_t i) {
    return read_bits(&matrix.bytes[i * size], size);
  };
  const auto is_nan = [&](Bits bits) { return std::isnan(to_double(type, bits)); };
  const std::size_t count = expected.bytes.size() / size;
  std::size_t differing = 0, first = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Bits x = at(got, i), y = at(expected, i);
    if (x == y || (any_nan && is_nan(x) && is_nan(y))) continue;
    if (differing++ == 0) first = i;
  }
  if (differing == 0) return std::nullopt;

  std::vector<std::size_t> position = expected.shape;
  for (std::size_t axis = position.size(), rest = first; axis-- > 0; rest /= expected.shape[axis]) {
    position[axis] = rest % expected.shape[axis];
  }
  return fmt::format("{} of {} elements differ. The first is {}: {}, where {} is expected.\n",
                     differing, count, position, describe(type, at(got, first)),
                     describe(type, at(expected, first)));
}

/// A caller's arguments, checked. It refers to them.
class Problem {
 public:
  Problem(const GemmConfig& config, const HostMatrix& a, const HostMatrix& b,
          const std::optional<HostMatrix>& c, std::optional<Type> result)
      : config_(config),
        request_{choose_types(config, a, b, c), choose_scaling(config), config.path,
                 config.instruction_k},
        gemm_(operands(a, b, c)),
        options_{{config.split_k_size, config.promote_every},
                 !result || holds(*result, accumulator()) ? accumulator() : *result,
                 config.threads} {
    if (config.split_k_size == 0U) throw InvalidInput("split_k_size must be above 0");
    if (config.promote_every == 0U) throw InvalidInput("promote_every must be above 0");
    gemm_.check(options_);
  }

  Summation summation() const {
    const Profile profile = load_profile(config_.profile);
    try {
      return *gemm_form(profile, request_).summation;
    } catch (const Unsupported& error) {
      throw Unsupported(fmt::format("profile {}", error.what()));
    }
  }

  HostMatrix compute(const Summation& summation) const {
    HostMatrix d;
    d.type = *options_.result_type;
    d.shape = gemm_.result_shape();
    d.bytes = gemm_.compute(summation, options_);
    return d;
  }

  /// What a library's own additions and conversions make of a NaN is not modelled.
  bool knows_nan(const Summation& summation) const {
    return fixes_nan(summation) && options_.result_type == accumulator() &&
           options_.order == GemmOrder{};
  }

  bool within_bound(const HostMatrix& got) const {
    check_result_shape(got, gemm_.result_shape());
    return got.bytes.empty() || judge_accuracy(gemm_, observed(got), config_.threads).outside == 0;
  }

  std::string explain(const HostMatrix& got) const {
    SearchOptions search{.any_accumulator = !config_.types && !gemm_.operands().c,
                         .threads = config_.threads};
    std::vector<std::string> names = builtin_profile_names();
    if (!config_.profile.empty()) {
      std::erase(names, config_.profile);
      names.insert(names.begin(), config_.profile);
    }
    for (const std::string& name : names) search.profiles.push_back(load_profile(name));
    const SearchResult found = search_recipes(gemm_, observed(got), search);
    return explain_result(gemm_, observed(got), found, std::nullopt, config_.threads).text;
  }

 private:
  static MulAddTypes choose_types(const GemmConfig& config, const HostMatrix& a,
                                  const HostMatrix& b, const std::optional<HostMatrix>& c) {
    if (config.types) return parse_argument("types", [&] { return parse_types(*config.types); });
    const Type usual = !is_float(a.type) ? Type::s32 : a.type == Type::f64 ? Type::f64 : Type::f32;
    return {a.type, b.type, c ? c->type : usual};
  }

  static std::optional<Scaling> choose_scaling(const GemmConfig& config) {
    if (!config.scaling && !config.a_scales && !config.b_scales) return std::nullopt;
    if (!config.scaling || !config.a_scales || !config.b_scales) {
      throw InvalidInput("scaling, a_scales and b_scales go together");
    }
    return parse_argument("scaling", [&] { return parse_scaling(*config.scaling); });
  }

  GemmOperands operands(const HostMatrix& a, const HostMatrix& b,
                        const std::optional<HostMatrix>& c) const {
    const MulAddTypes types = request_.types;
    GemmOperands result{types, view_as(types.a, a, "A"), view_as(types.b, b, "B")};
    if (c) result.c = view_as(types.accumulator, *c, "C");
    if (request_.scaling) {
      result.scales = {*request_.scaling, view_as(Type::u8, *config_.a_scales, "a_scales"),
                       view_as(Type::u8, *config_.b_scales, "b_scales")};
    }
    return result;
  }

  Type accumulator() const { return request_.types.accumulator; }
  Observed observed(const HostMatrix& got) const { return {*options_.result_type, got.bytes}; }

  const GemmConfig& config_;
  GemmRequest request_;
  Gemm gemm_;
  GemmOptions options_;
};

}  // namespace

HostMatrix gemm(const GemmConfig& config, const HostMatrix& a, const HostMatrix& b,
                const std::optional<HostMatrix>& c, std::optional<Type> result) {
  const Problem problem(config, a, b, c, result);
  return problem.compute(problem.summation());
}

std::optional<std::string> bits_mismatch(const HostMatrix& got, const HostMatrix& expected) {
  view_as(expected.type, got, "got");
  return first_difference(got, expected, false);
}

std::optional<std::string> gemm_mismatch(const HostMatrix& got, const GemmConfig& config,
                                         const HostMatrix& a, const HostMatrix& b,
                                         const std::optional<HostMatrix>& c) {
  const Problem problem(config, a, b, c, got.type);
  const Summation summation = problem.summation();
  auto text = first_difference(got, problem.compute(summation), !problem.knows_nan(summation));
  if (text) *text += problem.explain(got);
  return text;
}

std::optional<std::string> bound_mismatch(const HostMatrix& got, const GemmConfig& config,
                                          const HostMatrix& a, const HostMatrix& b,
                                          const std::optional<HostMatrix>& c) {
  const Problem problem(config, a, b, c, got.type);
  if (problem.within_bound(got)) return std::nullopt;
  return problem.explain(got);
}

}  // namespace core

HostMatrix HostMatrix::transposed() const {
  const std::size_t size = size_of(type);
  if (shape.size() != 2 || bytes.size() != core::count_of(shape) * size) {
    throw InvalidInput(fmt::format("transposed: {} elements are no matrix of shape {}",
                                   bytes.size() / size, shape));
  }
  const std::size_t rows = shape[0], columns = shape[1];
  HostMatrix result = *this;
  result.shape = {columns, rows};
  for (std::size_t i = 0; i < rows * columns; ++i) {
    std::memcpy(&result.bytes[(i % columns * rows + i / columns) * size], &bytes[i * size], size);
  }
  return result;
}

}  // namespace coopref
