#include "emulator/support/json.h"

#include <nlohmann/json.hpp>

namespace coopref {
namespace {

constexpr std::size_t line_width = 100;

/// A first pass that builds nothing. Readers recurse, a value takes far more memory than its text,
/// and a key is found by a linear search, so each of these is bounded.
class Survey : public Json::json_sax_t {
 public:
  explicit Survey(std::string_view source) : source_(source) {}

  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (name.size() > max_key_size)
      fail(fmt::format("a key is longer than {} bytes", max_key_size));
    if (!keys_.back().insert(name).second) fail(fmt::format("the key {:?} is given twice", name));
    if (keys_.back().size() > max_keys) fail(fmt::format("an object has over {} keys", max_keys));
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.<id>] <cause>"
    fail(fmt::format("not valid JSON: {:.200}", message.substr(message.find(' ') + 1)));
  }

 private:
  static constexpr std::size_t max_depth = 200, max_values = 1 << 18;
  static constexpr std::size_t max_keys = 4096, max_key_size = 256;

  [[noreturn]] void fail(std::string_view problem) const {
    throw InvalidInput(fmt::format("{}: {}", source_, problem));
  }

  bool count() {
    if (++values_ > max_values) fail(fmt::format("it has over {} values", max_values));
    return true;
  }

  bool open() {
    if (keys_.size() == max_depth) fail(fmt::format("nested deeper than {} levels", max_depth));
    keys_.emplace_back();
    return count();
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  std::string_view source_;
  std::vector<std::set<std::string>> keys_;  // of each level that is open
  std::size_t values_ = 0;
};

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
  // The parser would take it for the end.
  if (const std::size_t at = text.find('\0'); at != text.npos)
    throw InvalidInput(fmt::format("{}: not valid JSON: byte {} is NUL", source, at));
  Survey survey(source);
  Json::sax_parse(text, &survey);
  return Json::parse(text);
}

std::string pretty_json(const Json& json) { return layout(json, 0) + '\n'; }

void JsonReader::fail(std::string_view problem) const {
  throw InvalidInput(fmt::format("{}: {:.1000}", place_, problem));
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

void JsonReader::expect_format(int newest) {
  const int found = get<int>("format");
  if (found < 1 || found > newest) {
    fail(fmt::format("the file has format {}, and this coopref reads format {}{}", found,
                     newest > 1 ? "1 to " : "", newest));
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
