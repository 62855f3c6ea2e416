#include "conformance/markup.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "emulator/support/json.h"

namespace coopref {

std::string as_utf8(std::string_view bytes) {
  return Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace))
      .get<std::string>();
}

std::string shell_word(std::string_view text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view("_-./:=,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  const bool is_utf8 = as_utf8(text) == text;
  std::string quoted = "'";
  for (const unsigned char c : text) {
    if (c >= 0x80 && !is_utf8) {
      quoted += fmt::format(R"sh('"$(printf '\{:o}')"')sh", c);
    } else {
      quoted += c == '\'' ? "'\\''" : std::string(1, static_cast<char>(c));
    }
  }
  return quoted + "'";
}

std::string escaped(std::string_view text) {
  std::string valid = as_utf8(text);
  // XML cannot hold these two, nor most control characters.
  for (const std::string_view barred : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(barred, at)) != text.npos;)
      valid.replace(at, barred.size(), "\uFFFD");
  }
  std::string out;
  for (const unsigned char c : valid) {
    if (std::string_view("&<>\"'").find(static_cast<char>(c)) != text.npos) {
      out += fmt::format("&#{};", int{c});
    } else if (c < ' ' && c != '\n' && c != '\t') {
      out += "\uFFFD";
    } else {
      out += static_cast<char>(c);
    }
  }
  return out;
}

}  // namespace coopref
