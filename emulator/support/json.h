// Strict reading of JSON files: every error names the place, and unknown keys are refused.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "emulator/support/names.h"

namespace coopref {

using Json = nlohmann::ordered_json;

/// Parses text that `source` names in errors.
Json parse_json(std::string_view text, std::string_view source);

/// Indented text in which whatever fits on a line stays on one.
std::string pretty_json(const Json& json);

/// A value inside a document, with the path that leads to it.
class JsonReader {
 public:
  JsonReader(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  [[noreturn]] void fail(std::string_view problem) const;
  const Json& json() const { return *value_; }

  std::optional<JsonReader> find(const std::string& key);
  JsonReader at(const std::string& key);
  /// Refuses keys that `find` and `at` were not asked for: they are usually misspelt.
  void finish() const;
  /// Refuses a "format" that is not from 1 to `newest`.
  void expect_format(int newest);

  std::vector<JsonReader> items() const;
  std::vector<std::pair<std::string, JsonReader>> members() const;

  /// The value as a bool, a string, an integer, a named enum, or a vector of these.
  template <class T>
  T as() const {
    if constexpr (std::same_as<T, bool>) {
      return boolean();
    } else if constexpr (std::same_as<T, std::string>) {
      return string();
    } else if constexpr (std::integral<T>) {
      constexpr auto high = std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
      return static_cast<T>(integer(std::numeric_limits<T>::min(), high));
    } else if constexpr (NamedEnum<T>) {
      return parsed(parse_name<T>);
    } else {
      T values;
      for (const JsonReader& item : items()) values.push_back(item.as<typename T::value_type>());
      return values;
    }
  }

  template <class T>
  T get(const std::string& key) {
    return at(key).as<T>();
  }

  template <class T>
  T get(const std::string& key, T otherwise) {
    const auto value = find(key);
    return value ? value->as<T>() : std::move(otherwise);
  }

  std::int64_t integer(std::int64_t low, std::int64_t high) const;

  /// Applies `parse` to this string, and adds the place to its errors.
  template <class Parse>
  auto parsed(Parse parse) const {
    const std::string text = string();
    try {
      return parse(text);
    } catch (const InvalidInput& error) {
      fail(error.what());
    }
  }

 private:
  bool boolean() const;
  std::string string() const;
  JsonReader child(const Json& value, std::string_view step) const;

  const Json* value_;
  std::string place_;
  std::set<std::string> asked_;
};

}  // namespace coopref
