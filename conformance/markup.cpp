#include "conformance/markup.h"

#include <nlohmann/json.hpp>

#include "emulator/support/json.h"

namespace coopref {

std::string escaped(std::string_view text) {
  // The trip through JSON replaces whatever is not UTF-8.
  const auto valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace))
                         .get<std::string>();
  std::string out;
  for (const unsigned char c : valid) {
    if (std::string_view("&<>\"'").find(static_cast<char>(c)) != text.npos) {
      out += fmt::format("&#{};", int{c});
    } else if (c < ' ' && c != '\n' && c != '\t') {
      out += "\uFFFD";  // XML cannot hold these at all
    } else {
      out += static_cast<char>(c);
    }
  }
  return out;
}

}  // namespace coopref
