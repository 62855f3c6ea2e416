#include "emulator/profiles/summation_json.h"

#include <nlohmann/json.hpp>

namespace coopref {
namespace {

enum class Family : std::uint8_t { exact, rounded, aligned, widened };
constexpr auto names(Family) { return name_list("exact", "rounded", "aligned", "widened"); }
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
  void choice(const char* key, bool value) { json[key] = value; }
  void choice(const char* key, NamedEnum auto value) { json[key] = name_of(value); }
  template <class T>
  void option(const char* key, T value) {
    if (value != T{}) choice(key, value);
  }
};

}  // namespace

Summation read_summation(JsonReader json) {
  const auto blanks =
      std::to_array<Summation>({ExactSum{}, RoundedSum{}, AlignedSum{}, WidenedSum{}});
  Summation summation = blanks[static_cast<int>(json.get<Family>("family"))];
  Reader reader{json};
  std::visit([&](auto& rule) { keys(reader, rule); }, summation);
  json.finish();
  return summation;
}

Json to_json(const Summation& summation) {
  Writer writer;
  writer.choice("family", static_cast<Family>(summation.index()));
  std::visit([&](auto rule) { keys(writer, rule); }, summation);
  return writer.json;
}

}  // namespace coopref
