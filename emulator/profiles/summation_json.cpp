#include "emulator/profiles/summation_json.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace coopref {
namespace {

enum class Family : std::uint8_t { exact, rounded, aligned, widened, cdna3, rdna3, rdna4 };
constexpr auto names(Family) {
  return name_list("exact", "rounded", "aligned", "widened", "cdna3", "rdna3", "rdna4");
}
static_assert(names(Family{}).size() == std::variant_size_v<Summation>);

constexpr int max_block = 64;

// Each family lists its keys once, for a Reader or a Writer. The ranges keep every sum of aligned
// terms exact in a double.

void keys(auto& file, ExactSum& rule) { file.number("block", rule.block, 1, max_block); }

void keys(auto& file, RoundedSum& rule) {
  file.number("block", rule.block, 1, max_block);
  file.option("order", rule.order);
  file.option("flush_subnormals", rule.flush_subnormals);
  file.option("zero_subnormal_inputs", rule.zero_subnormal_inputs);
}

void keys(auto& file, AlignedSum& rule) {
  file.number("block", rule.block, 1, max_block);
  file.number("fraction_bits", rule.fraction_bits, 1, 40);
  file.number("exponent_floor", rule.exponent_floor, -300, 0);
  file.choice("rounding", rule.rounding);
  file.number("result_fraction_bits", rule.result_fraction_bits, 1, 23);
  file.number("run", rule.run, 2, max_block);
}

void keys(auto& file, WidenedSum& rule) { keys(file, rule.half); }

void keys(auto& file, Cdna3Sum& rule) {
  file.number("block", rule.block, 2, max_block);
  file.option("split_even_odd", rule.split_even_odd);
}

void keys(auto&, Rdna3Sum&) {}

void keys(auto& file, Rdna4Sum& rule) {
  file.number("group", rule.group, 2, 4);
  file.choice("steps", rule.steps);
}

/// What is wrong with a rule whose keys are each in range.
std::string_view conflict(const auto&) { return {}; }

std::string_view conflict(const RoundedSum& rule) {
  const bool fits =
      rule.order == RoundedSum::Order::sequential || rule.block == 2 || rule.block == 4;
  return fits ? "" : "a pairwise block holds 2 or 4 products";
}

std::string_view conflict(const AlignedSum& rule) {
  const bool fits = !rule.run || (*rule.run % 2 == 0 && rule.block % *rule.run == 0);
  return fits ? "" : "a run must be even and divide the block";
}

std::string_view conflict(const WidenedSum& rule) {
  return rule.half.block % 2 == 0 && !rule.half.run ? ""
                                                    : "the block must be even and have no runs";
}

std::string_view conflict(const Rdna4Sum& rule) {
  if (rule.group == 3) return "a group holds 2 or 4 products";
  std::vector<int> rising(std::clamp<std::size_t>(rule.steps.size(), 1, 8));
  for (int step = 0; int& first : rising) first = 2 * rule.group * step++;
  return std::ranges::is_permutation(rule.steps, rising)
             ? ""
             : "up to 8 steps, of two groups each, must cover every k once";
}

struct Reader {
  JsonReader& json;

  void number(const char* key, int& value, int low, int high) {
    value = static_cast<int>(json.at(key).integer(low, high));
  }
  void number(const char* key, std::optional<int>& value, int low, int high) {
    if (json.find(key)) number(key, value.emplace(), low, high);
  }
  template <class T>
  void choice(const char* key, T& value) {
    value = json.get<T>(key);
  }
  template <class T>
  void option(const char* key, T& value) {
    value = json.get(key, T{});
  }
};

struct Writer {
  Json json;

  void number(const char* key, std::optional<int> value, int, int) {
    if (value) json[key] = *value;
  }
  void choice(const char* key, const auto& value) { json[key] = value; }
  void choice(const char* key, const NamedEnum auto& value) { json[key] = name_of(value); }
  template <class T>
  void option(const char* key, T value) {
    if (value != T{}) choice(key, value);
  }
};

}  // namespace

Summation read_summation(JsonReader json) {
  const auto blanks = std::to_array<Summation>(
      {ExactSum{}, RoundedSum{}, AlignedSum{}, WidenedSum{}, Cdna3Sum{}, Rdna3Sum{}, Rdna4Sum{}});
  Summation summation = blanks[static_cast<int>(json.get<Family>("family"))];
  Reader reader{json};
  std::visit([&](auto& rule) { keys(reader, rule); }, summation);
  json.finish();
  const auto problem = std::visit([](const auto& rule) { return conflict(rule); }, summation);
  if (!problem.empty()) json.fail(problem);
  return summation;
}

Json to_json(const Summation& summation) {
  Writer writer;
  writer.choice("family", static_cast<Family>(summation.index()));
  std::visit([&](auto rule) { keys(writer, rule); }, summation);
  return writer.json;
}

}  // namespace coopref
