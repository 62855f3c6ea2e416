#include "emulator/support/json.h"

#include <nlohmann/json.hpp>

namespace coopref {
namespace {

// Readers recurse over documents, so nesting is bounded far above what any file needs.
constexpr int max_depth = 200;
constexpr std::size_t line_width = 100;

std::string scalar_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string layout(const Json& json, std::size_t indent) {
  if (!json.is_structured()) return scalar_text(json);
  std::vector<std::string> parts;
  for (const auto& [key, value] : json.items()) {
    parts.push_back((json.is_object() ? scalar_text(key) + ": " : "") + layout(value, indent + 2));
  }
  const char open = json.is_object() ? '{' : '[';
  const char close = json.is_object() ? '}' : ']';
  std::string line = fmt::format("{}{}{}", open, fmt::join(parts, ", "), close);
  if (parts.empty() || (indent + line.size() <= line_width && line.find('\n') == line.npos)) {
    return line;
  }
  const std::string margin = "\n" + std::string(indent, ' ');
  return fmt::format("{}{}  {}{}{}", open, margin, fmt::join(parts, "," + margin + "  "), margin,
                     close);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  const auto limit_depth = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > max_depth) {
      throw InvalidInput(fmt::format("{}: nested deeper than {} levels", source, max_depth));
    }
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.<id>] <cause>"
    throw InvalidInput(
        fmt::format("{}: not valid JSON: {:.200}", source, message.substr(message.find(' ') + 1)));
  }
}

std::string pretty_json(const Json& json) { return layout(json, 0) + '\n'; }

void JsonReader::fail(std::string_view problem) const {
  throw InvalidInput(fmt::format("{}: {}", place_, problem));
}

JsonReader JsonReader::child(const Json& value, std::string_view step) const {
  const bool at_root = place_.find("#/") == std::string::npos;
  return {value, fmt::format("{}{}/{}", place_, at_root ? "#" : "", step)};
}

std::optional<JsonReader> JsonReader::find(const std::string& key) {
  if (!value_->is_object()) fail(fmt::format("expected an object, found {}", value_->type_name()));
  asked_.insert(key);
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return child(*found, key);
}

JsonReader JsonReader::at(const std::string& key) {
  const auto value = find(key);
  if (!value) fail(fmt::format("{:?} is missing", key));
  return *value;
}

void JsonReader::finish() const {
  for (const auto& [key, value] : value_->items()) {
    if (!asked_.contains(key)) {
      fail(fmt::format("unknown key {:?}; the keys here are: {}", key, fmt::join(asked_, ", ")));
    }
  }
}

void JsonReader::expect_format(int supported) {
  const int found = get<int>("format");
  if (found != supported) {
    fail(fmt::format("the file has format {}, and this coopref reads format {}", found, supported));
  }
}

std::vector<JsonReader> JsonReader::items() const {
  if (!value_->is_array()) fail(fmt::format("expected an array, found {}", value_->type_name()));
  std::vector<JsonReader> readers;
  for (const Json& item : *value_) readers.push_back(child(item, std::to_string(readers.size())));
  return readers;
}

std::vector<std::pair<std::string, JsonReader>> JsonReader::members() const {
  if (!value_->is_object()) fail(fmt::format("expected an object, found {}", value_->type_name()));
  std::vector<std::pair<std::string, JsonReader>> readers;
  for (const auto& [key, value] : value_->items()) readers.emplace_back(key, child(value, key));
  return readers;
}

std::int64_t JsonReader::integer(std::int64_t low, std::int64_t high) const {
  const bool fits = value_->is_number_integer() &&
                    (!value_->is_number_unsigned() || value_->get<std::uint64_t>() <= INT64_MAX);
  if (!fits || value_->get<std::int64_t>() < low || value_->get<std::int64_t>() > high) {
    fail(fmt::format("expected an integer from {} to {}, found {:.40}", low, high,
                     scalar_text(*value_)));
  }
  return value_->get<std::int64_t>();
}

bool JsonReader::boolean() const {
  if (!value_->is_boolean()) {
    fail(fmt::format("expected true or false, found {}", value_->type_name()));
  }
  return value_->get<bool>();
}

std::string JsonReader::string() const {
  if (!value_->is_string()) fail(fmt::format("expected a string, found {}", value_->type_name()));
  return value_->get<std::string>();
}

}  // namespace coopref
