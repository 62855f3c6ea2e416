#include <cctype>

#include <nlohmann/json.hpp>

#include "emulator/numeric/format.h"
#include "emulator/numeric/type_names.h"
#include "emulator/support/json.h"
#include "tests/fuzz/libfuzzer/mutators.h"

namespace coopref::fuzz {
namespace {

struct Node {
  Json *value, *parent;
  std::string_view key;  // the nearest above it, which tells what it means
  std::ptrdiff_t position;
};

void collect(Json& parent, std::string_view key, std::vector<Node>& nodes) {
  if (!parent.is_structured()) return;
  std::ptrdiff_t position = 0;
  for (auto child = parent.begin(); child != parent.end(); ++child) {
    const std::string_view own = parent.is_object() ? child.key() : key;
    nodes.push_back({&*child, &parent, own, position++});
    collect(*child, own, nodes);
  }
}

/// One run of digits or one type's name in the text, and another to take its place.
std::pair<std::string, std::string> changed_word(const std::string& text, Random& random) {
  constexpr auto types = names(Type{});
  std::vector<std::string_view> found;
  for (const std::string_view type : types) {
    if (text.find(type) != text.npos) found.push_back(type);
  }
  if (!found.empty() && random.one_in(2))
    return {std::string(random.pick(found)), std::string(random.pick(types))};
  constexpr const char* digits = "0123456789";
  const std::size_t first = text.find_first_of(digits, random.below(text.size() + 1));
  if (first == text.npos) return {text, random.one_in(2) ? "" : text + "\"'<\n"};
  return {text.substr(first, text.find_first_not_of(digits, first) - first),
          std::to_string(text.size() <= 3 ? random.below(6) : random.edge())};
}

void replace_in(Json& value, const std::pair<std::string, std::string>& change) {
  if (!value.is_string()) return;
  auto& text = value.get_ref<std::string&>();
  if (const std::size_t at = text.find(change.first); at != text.npos && text.size() < 64)
    text.replace(at, change.first.size(), change.second);
}

void change_scalar(Json& value, const std::vector<Node>& nodes, Random& random) {
  if (value.is_boolean()) {
    value = !value.get<bool>();
  } else if (value.is_number()) {
    value = random.one_in(10) ? Json(-static_cast<std::int64_t>(random.edge() >> 1))
                              : Json(random.edge());
  } else if (const std::string text = value; text.starts_with("0x")) {
    value = fmt::format("{:#x}", random.edge());
  } else if (const auto change = changed_word(text, random); random.one_in(2)) {
    replace_in(value, change);
  } else {
    // Types and shapes must agree across a case.
    for (const Node& node : nodes) replace_in(*node.value, change);
  }
}

void change(std::vector<Node>& nodes, std::vector<Node>& donors, Random& random) {
  const auto [value, parent, key, position] = random.pick(nodes);
  std::vector<Node> alike;
  std::ranges::copy_if(donors, std::back_inserter(alike),
                       [&](const Node& node) { return node.key == key; });
  const Node& donor = random.pick(alike.empty() || random.one_in(8) ? donors : alike);
  const std::size_t way = random.below(10);
  if (way < 5 && value->is_primitive() && !value->is_null()) {
    change_scalar(*value, nodes, random);
  } else if (way < 7) {
    *value = Json(*donor.value);
  } else if (way < 8) {
    parent->erase(std::next(parent->begin(), position));
  } else if (parent->is_array()) {
    parent->insert(parent->begin() + position, Json(*donor.value));
  } else if (donor.parent->is_object()) {
    const auto count = donor.parent->size();
    const auto member = std::next(donor.parent->begin(), static_cast<long>(random.below(count)));
    (*parent)[member.key()] = Json(*member);
  }
}

/// Gives each buffer of a case as many bytes as it is declared to have.
void fit_inputs(Json& json) {
  for (const auto& [name, array] : json.at("arrays").items()) {
    if (array.value("storage", "") == "shared") {
      json.at("inputs").erase(name);
      continue;
    }
    const std::size_t digits = 2 * array.value("length", std::size_t{0}) *
                               array.value("width", 1U) *
                               size_of(parse_type(array.value("scalar", "")));
    if (digits > 1 << 14) continue;
    std::string text = json.at("inputs").value(name, "");
    text.resize(digits, '1');
    json["inputs"][name] = text;
  }
}

}  // namespace

std::optional<std::string> mutate_json(std::string_view input, std::string_view donor,
                                       Random& random) {
  try {
    Json json = parse_json(input, ""), other = parse_json(donor, "");
    std::vector<Node> nodes, donors;
    collect(json, "", nodes);
    collect(other, "", donors);
    if (nodes.empty() || donors.empty()) return std::nullopt;
    change(nodes, donors, random);
    if (json.contains("arrays") && !random.one_in(16)) fit_inputs(json);
    return json.dump();
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const InvalidInput&) {
    return std::nullopt;
  }
}

}  // namespace coopref::fuzz
