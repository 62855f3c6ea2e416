#include "conformance/rule_fit.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "emulator/profiles/summation_json.h"

namespace coopref {
namespace {

bool is_supported(const Summation& rule, MulAddTypes types) try {
  check_supported(rule, types);
  return true;
} catch (const Unsupported&) {
  return false;
}

/// Every rule of every family that could be behind these types, the plainest first. Exponent floors
/// come later, as few inputs show them.
std::vector<Summation> candidates(MulAddTypes types, int k) {
  std::vector<Summation> all = {ExactSum{}};
  if (!is_float(types.accumulator)) return all;
  using enum RoundedSum::Order;
  for (int block = std::min(k, 64); block >= 1; --block) {
    if (k % block != 0) continue;
    all.emplace_back(ExactSum{block});
    for (const int flushing : {0, 1, 2}) {
      all.emplace_back(RoundedSum{block, sequential, flushing >= 1, flushing == 2});
      if (block == 4) all.emplace_back(RoundedSum{block, pairwise, flushing >= 1, flushing == 2});
    }
    for (int bits = 8; bits <= 40; ++bits) {
      for (const Rounding rounding : all_of<Rounding>()) {
        all.emplace_back(AlignedSum{block, bits, {}, rounding});
        if (bits < 23) all.emplace_back(AlignedSum{block, bits, {}, rounding, bits});
        if (block % 4 == 0 && size_of(types.a) == 1)
          all.emplace_back(WidenedSum{{block / 2, bits, {}, rounding}});
      }
    }
    if (block >= 2) all.insert(all.end(), {Cdna3Sum{block}, Cdna3Sum{block, true}});
  }
  all.insert(all.end(), {Rdna3Sum{}, Rdna4Sum{2, {0, 4, 8, 12}}, Rdna4Sum{2, {0, 8, 4, 12}},
                         Rdna4Sum{4, {0, 8}}});
  std::erase_if(all, [&](const Summation& rule) { return !is_supported(rule, types); });
  return all;
}

std::vector<Summation> with_floors(const std::vector<Summation>& rules, Type accumulator) {
  std::vector<Summation> all = rules;
  for (Summation rule : rules) {
    auto* widened = std::get_if<WidenedSum>(&rule);
    AlignedSum* aligned = widened ? &widened->half : std::get_if<AlignedSum>(&rule);
    for (int below = 0; aligned && below <= 24; ++below) {
      aligned->exponent_floor = format_of(accumulator).min_exponent() - below;
      all.push_back(rule);
    }
  }
  return all;
}

struct Sample {
  Hardship hardship;
  MulAddInputs inputs;
  Bytes d;
};

class Experiment {
 public:
  Experiment(MulAddTypes types, Shape shape, const BatchMulAdd& device)
      : types_(types), shape_(shape), device_(device) {}

  std::vector<Sample> measure(std::uint64_t seed,
                              const std::function<void(MulAddInputs&)>& adjust = {}) const {
    std::vector<Sample> samples;
    MulAddInputs batch;
    const auto append = [](Bytes& to, const Bytes& more) {
      to.insert(to.end(), more.begin(), more.end());
    };
    for (std::uint32_t tile = 0; tile < probe_tiles; ++tile) {
      const auto hardship = static_cast<Hardship>(tile % names(Hardship{}).size());
      MulAddInputs inputs = hard_inputs(types_, shape_, hardship, seed * probe_tiles + tile);
      if (hardship == Hardship::faint && is_float(types_.a)) negate_first_row(inputs.a);
      if (adjust) adjust(inputs);
      append(batch.a, inputs.a);
      append(batch.b, inputs.b);
      append(batch.c, inputs.c);
      samples.push_back({hardship, std::move(inputs)});
    }
    const Bytes d = device_(batch);
    for (auto first = d.begin(); Sample& sample : samples) {
      sample.d.assign(first, first + std::ssize(sample.inputs.c));
      first += std::ssize(sample.d);
    }
    return samples;
  }

  /// The elements that the rule gets wrong.
  std::vector<std::size_t> misses(const Summation& rule, const Sample& sample) const {
    const Bytes d = predict(rule, sample);
    const Type type = types_.accumulator;
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < shape_.m * shape_.n; ++i) {
      const Bits ours = element(type, d, i), theirs = element(type, sample.d, i);
      if (ours == theirs) continue;
      if (fixes_nan(rule) || !std::isnan(to_double(type, ours)) ||
          !std::isnan(to_double(type, theirs)))
        indices.push_back(i);
    }
    return indices;
  }

  bool fits(const Summation& rule, std::span<const Sample> samples) const {
    return std::ranges::all_of(samples,
                               [&](const Sample& sample) { return misses(rule, sample).empty(); });
  }

  std::string counter_example(const std::vector<Summation>& rules,
                              std::span<const Sample> samples) const {
    std::vector<std::size_t> counts;
    for (const Summation& rule : rules) {
      counts.push_back(0);
      for (const Sample& sample : samples) counts.back() += misses(rule, sample).size();
    }
    const auto fewest = std::ranges::min_element(counts);
    const Summation& nearest = rules[fewest - counts.begin()];
    const Sample& sample = *std::ranges::find_if(
        samples, [&](const Sample& one) { return !misses(nearest, one).empty(); });
    const std::size_t i = misses(nearest, sample)[0];
    std::vector<Bits> a, b;
    for (std::size_t k = 0; k < shape_.k; ++k) {
      a.push_back(element(types_.a, sample.inputs.a, i / shape_.n * shape_.k + k));
      b.push_back(element(types_.b, sample.inputs.b, k * shape_.n + i % shape_.n));
    }
    const auto shown = [&](const Bytes& array) {
      return describe(types_.accumulator, element(types_.accumulator, array, i));
    };
    return fmt::format(
        "the nearest, {}, misses {} of {} results. For a = {::#x}, b = {::#x} and c = {} it gives "
        "{}, and the device {}",
        to_json(nearest).dump(), *fewest, samples.size() * shape_.m * shape_.n, a, b,
        shown(sample.inputs.c), shown(predict(nearest, sample)), shown(sample.d));
  }

  bool saturates_every(std::uint32_t block, const Sample& sample) const {
    const auto value = [](Type type, const Bytes& array, std::size_t i) {
      return to_double(type, element(type, array, i));
    };
    const Type type = types_.accumulator;
    for (std::size_t i = 0; i < shape_.m * shape_.n; ++i) {
      double sum = value(type, sample.inputs.c, i);
      for (std::size_t k = 0; k < shape_.k; ++k) {
        sum += value(types_.a, sample.inputs.a, i / shape_.n * shape_.k + k) *
               value(types_.b, sample.inputs.b, k * shape_.n + i % shape_.n);
        if ((k + 1) % block == 0) sum = std::clamp(sum, lowest_value(type), highest_value(type));
      }
      if (sum != value(type, sample.d, i)) return false;
    }
    return true;
  }

 private:
  static Bits element(Type type, const Bytes& array, std::size_t index) {
    return read_bits(&array[index * size_of(type)], size_of(type));
  }

  /// Products of -0 show whether a flushed c keeps its sign.
  void negate_first_row(Bytes& a) const {
    const std::uint32_t size = size_of(types_.a);
    for (std::size_t k = 0; k < shape_.k; ++k) {
      const double value = to_double(types_.a, element(types_.a, a, k));
      write_bits(&a[k * size], size, from_double(types_.a, -value));
    }
  }

  Bytes predict(const Summation& rule, const Sample& sample) const {
    Bytes d(sample.d.size());
    mul_add(rule, types_, shape_, sample.inputs.a, sample.inputs.b, sample.inputs.c, d);
    return d;
  }

  MulAddTypes types_;
  Shape shape_;
  const BatchMulAdd& device_;
};

}  // namespace

RuleFit fit_summation(MulAddTypes types, Shape shape, const BatchMulAdd& mul_add,
                      std::uint64_t seed) {
  const Experiment experiment(types, shape, mul_add);
  std::vector<Summation> rules = candidates(types, static_cast<int>(shape.k));
  RuleFit fit;
  // Drops the rules that miss, unless all do.
  const auto narrow = [&](std::span<const Sample> samples) {
    const auto misses = [&](const Summation& rule) { return !experiment.fits(rule, samples); };
    if (std::ranges::all_of(rules, misses)) {
      fit.counter_example = experiment.counter_example(rules, samples);
      return false;
    }
    std::erase_if(rules, misses);
    return true;
  };

  std::vector<Sample> samples = experiment.measure(seed++);
  std::vector<Sample> ordinary;
  std::ranges::copy_if(samples, std::back_inserter(ordinary),
                       [](const Sample& sample) { return sample.hardship == Hardship::near_one; });
  if (!narrow(ordinary)) return fit;
  rules = with_floors(rules, types.accumulator);
  // Each round that the plainest survivor fails removes it, so the rounds end.
  while (narrow(samples)) {
    samples = experiment.measure(seed++);
    if (experiment.fits(rules[0], samples)) return {rules[0], samples.size() * shape.m * shape.n};
  }
  return fit;
}

std::optional<std::uint32_t> fit_saturation(MulAddTypes types, Shape shape,
                                            const BatchMulAdd& mul_add, std::uint64_t seed) {
  // Within a few products of either limit, so that running sums cross it and come back.
  const auto near_limits = [&](MulAddInputs& inputs) {
    const Format& format = format_of(types.accumulator);
    const std::uint32_t size = size_of(types.accumulator);
    const Bits edge = is_signed_integer(types.accumulator) ? format.sign_bit() : 0;
    for (std::size_t at = 0; at < inputs.c.size(); at += size) {
      write_bits(&inputs.c[at], size,
                 edge + to_integer(Type::s16, read_bits(&inputs.c[at], size) & 0xFFFF));
    }
  };
  const Experiment experiment(types, shape, mul_add);
  const std::vector<Sample> samples = experiment.measure(seed, near_limits);
  for (std::uint32_t block = shape.k; block >= 1; --block) {
    const auto fits = [&](const Sample& sample) {
      return experiment.saturates_every(block, sample);
    };
    if (shape.k % block == 0 && std::ranges::all_of(samples, fits)) return block;
  }
  return std::nullopt;
}

}  // namespace coopref
