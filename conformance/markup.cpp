#include "conformance/markup.h"

#include <nlohmann/json.hpp>

#include "emulator/support/json.h"

namespace coopref {

std::string escaped(std::string_view text) {
  // The trip through JSON replaces whatever is not UTF-8.
  auto valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace))
                   .get<std::string>();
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
