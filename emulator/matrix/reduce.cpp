#include "emulator/matrix/reduce.h"

#include "emulator/matrix/exactness.h"
#include "emulator/matrix/typing.h"

namespace coopref {
namespace {

bool sums_exactly(Type type, const std::vector<Element>& values) {
  int least = quantum(0);
  double magnitude = 0;
  for (const Element& element : values) {
    if (element.tolerance.undefined) return true;
    const double value = to_double(type, element.bits);
    least = std::min(least, quantum(value));
    magnitude += std::abs(value);
  }
  return sums_exactly(type, format_of(type).fraction_bits + 1, least, magnitude);
}

Element fold_in_stages(std::vector<Element>& values, const ReductionRule& rule,
                       const Combiner& combiner) {
  std::size_t folded = 0;  // bits of a position that are used up; results sit where these are 0
  for (const auto& stage : rule.stages) {
    for (const std::uint32_t bit : stage) folded |= std::size_t{1} << bit;
    for (std::size_t first = 0; first < values.size(); ++first) {
      if (first & folded) continue;
      for (std::size_t member = 1; member < std::size_t{1} << stage.size(); ++member) {
        std::size_t position = first;
        for (std::size_t i = 0; i < stage.size(); ++i) position |= (member >> i & 1) << stage[i];
        values[first] = combiner.combine(values[first], values[position]);
      }
    }
  }
  return values.front();
}

Element fold(Context& context, Type type, std::vector<Element>& values, const ReductionRule* rule,
             const Combiner& combiner) {
  using enum Combiner::Algebra;
  // A measured order says how values pair up, not which of a pair comes first.
  const Evidence evidence =
      rule && combiner.algebra == float_sum ? rule->evidence : Evidence::assumed;
  if (combiner.algebra != order_free && context.would_note(evidence) &&
      (combiner.algebra == unknown || !sums_exactly(type, values))) {
    context.depend_on(evidence, "the order of a reduction");
  }
  if (rule) return fold_in_stages(values, *rule, combiner);
  Element result = values.front();
  for (std::size_t i = 1; i < values.size(); ++i) result = combiner.combine(result, values[i]);
  return result;
}

}  // namespace

Matrix reduce(Context& context, const Matrix& x, const MatrixType& to, ReduceMask mask,
              const Combiner& combiner) {
  context.begin_collective();
  context.enforce(check_reduce(x.type, to, mask));
  const Context::Callbacks callbacks(context);
  const ReductionRule* rule = nullptr;
  for (const ReductionRule& known : context.profile().reductions) {
    if (known.type == x.type && known.type == to && known.mask == mask) rule = &known;
  }

  // Each group of the source reduces to one value, which fills the same group of the result.
  const bool squares = mask == ReduceMask::two_by_two;
  const std::uint32_t down = squares || mask == ReduceMask::row ? to.rows : 1;
  const std::uint32_t across = squares || mask == ReduceMask::column ? to.columns : 1;
  const auto for_group = [&](const MatrixType& type, std::uint32_t i, std::uint32_t j, auto visit) {
    const std::uint32_t height = type.rows / down, width = type.columns / across;
    for (std::uint32_t r = i * height; r < (i + 1) * height; ++r) {
      for (std::uint32_t c = j * width; c < (j + 1) * width; ++c) visit(r, c);
    }
  };
  Matrix result(to);
  std::vector<Element> values;
  for (std::uint32_t i = 0; i < down; ++i) {
    for (std::uint32_t j = 0; j < across; ++j) {
      values.clear();
      for_group(x.type, i, j, [&](auto r, auto c) { values.push_back(x.at(r, c)); });
      const Element value = fold(context, to.component, values, rule, combiner);
      for_group(to, i, j, [&](auto r, auto c) { result.set(r, c, value); });
    }
  }
  return result;
}

}  // namespace coopref
