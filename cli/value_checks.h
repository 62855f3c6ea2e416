// Validators for CLI11. Each returns the problem, or else nothing.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>

#include <fmt/format.h>

namespace coopref::cli {

/// An unset shell variable must not pass for an argument that was left out.
inline std::string check_not_empty(const std::string& text) {
  return text.empty() ? "it is empty" : "";
}

/// Nor, where it has no quotes, may the next flag take its place.
inline std::string check_flag_value(const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with('-') || std::from_chars(text.data(), end, number).ptr == end)
    return check_not_empty(text);
  return fmt::format("it lacks a value before {:?}; start a file of that name with ./", text);
}

/// CLI11 would read 010 as octal, and 1,0 as ten.
inline std::string to_decimal(std::string& text) {
  const bool hexadecimal = text.starts_with("0x");
  const char* end = text.data() + text.size();
  std::uint64_t value = 0;
  const auto [stop, error] =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
  if (error != std::errc() || stop != end)
    return fmt::format("{:?} is not a whole number from 0 to 2^64 - 1", text);
  text = std::to_string(value);
  return "";
}

}  // namespace coopref::cli
