#include "emulator/explain/trace.h"

#include <cmath>

#include "emulator/numeric/float_environment.h"

namespace coopref {
namespace {

template <class T>
std::span<std::uint8_t> bytes_of(std::span<T> values) {
  return {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
}

double exact_sum_less(const Step& step, Type type) {
  std::vector<double> a = {to_double(type, step.result)}, b = {-1}, sum = {to_double(type, step.c)};
  for (const Step::Term& term : step.terms) {
    a.push_back(term.a);
    b.push_back(term.b);
  }
  const auto d = bytes_of<double>(sum);
  mul_add(ExactSum{}, {Type::f64, Type::f64, Type::f64},
          {1, 1, static_cast<std::uint32_t>(a.size())}, bytes_of<double>(a), bytes_of<double>(b), d,
          d);
  return sum[0];
}

void show_alignment(const AlignedSum& rule, const Product& block, Step& step) {
  const Type type = block.types.accumulator;
  double top = power_of(type, to_double(type, step.c));
  for (std::size_t k = 0; k < block.k; ++k)
    top = std::max(top, a_at(block, 0, k).power * b_at(block, k, 0).power);
  if (top == 0 || rule.run || !std::isfinite(step.dropped)) return;
  step.last_place =
      std::max(std::ilogb(top), rule.exponent_floor.value_or(INT32_MIN)) - rule.fraction_bits;
  for (Step::Term& term : step.terms)
    term.dropped = std::fmod(term.a * term.b, power_of_two(*step.last_place));
}

Step take_step(const Summation& summation, Product block, std::size_t first_k, Bits c) {
  const Type type = block.types.accumulator;
  Step step{.first_k = first_k, .length = block.k, .c = c, .result = c};
  block.d = {bytes_of<Bits>({&step.result, 1}).data(), 1, size_of(type)};
  block.c = {block.d.data, 1, size_of(type)};
  multiply(summation, block);
  for (std::size_t k = 0; k < block.k; ++k) {
    if (takes_part(block, 0, k))
      step.terms.push_back({first_k + k, a_at(block, 0, k).value, b_at(block, k, 0).value});
  }
  step.dropped = exact_sum_less(step, type);
  if (const auto* aligned = std::get_if<AlignedSum>(&summation))
    show_alignment(*aligned, block, step);
  return step;
}

}  // namespace

Trace trace_element(const Gemm& gemm, const Recipe& recipe, Position position, Type result_type) {
  const DefaultFloatEnvironment environment;
  const Gemm read = recipe.read(gemm);
  Product whole = read.product(position.batch).results(position.row, position.column, 1, 1);
  std::optional<Epilogue> epilogue = read.epilogue(position.batch);
  if (epilogue) epilogue = epilogue->from(position.row, position.column);
  Trace trace{};
  whole.d = {bytes_of<Bits>({&trace.result, 1}).data(), 1, size_of(result_type)};
  multiply(recipe.summation, whole, recipe.order, epilogue, result_type);

  const RoundedOperands operands(whole, recipe.order.tf32_rounding);
  const Product& element = operands.product();
  const std::size_t split = recipe.order.split_k_size.value_or(element.k);
  const std::size_t chain = recipe.order.promote_every.value_or(split);
  std::optional<int> block = block_length(recipe.summation);
  if (block && element.kept.data) *block *= 2;  // the rule counts the kept products
  Bits c = element.c.data ? read_bits(element.c.data, element.c.size) : 0;
  for (std::size_t k = 0; k < element.k;) {
    const std::size_t in_split = k % split, in_chain = in_split % chain;
    const std::size_t left = std::min({element.k - k, chain - in_chain, split - in_split});
    const std::size_t leftover = recipe.order.leftover(in_chain + left);
    const std::size_t length =
        std::min(block ? *block : left, in_chain < leftover ? leftover - in_chain : left);
    if (in_chain == 0 && k != 0) c = 0;
    Step& step =
        trace.steps.emplace_back(take_step(recipe.summation, element.terms(k, length), k, c));
    step.starts_chain = in_chain == 0;
    c = step.result;
    k += length;
  }
  return trace;
}

}  // namespace coopref
