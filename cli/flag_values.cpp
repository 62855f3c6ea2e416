#include "cli/flag_values.h"

#include <charconv>
#include <map>

namespace coopref::cli {

Api choose_source(const std::string& language, Case& test) {
  if (language != "glsl" && language != "slang" && language != "cuda")
    throw InvalidInput(fmt::format("--source: {:?} is not glsl, slang or cuda", language));
  test.program.toolchain.language = language == "slang" ? Language::slang : Language::glsl;
  return language == "cuda" ? Api::cuda : Api::vulkan;
}

Language parse_language(const std::string& text) {
  if (text != "glsl" && text != "slang")
    throw InvalidInput(fmt::format("--language: {:?} is not glsl or slang", text));
  return parse_name<Language>(text);
}

Device::Seconds parse_duration(const std::string& text, std::string_view flag) {
  static const std::map<std::string_view, double> units = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double most = 1e9;
  double count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto unit = units.find(end);
  const bool in_range = count >= 0 && count <= most;  // and so no NaN
  if (unit == units.end() || !in_range) {
    throw InvalidInput(
        fmt::format("{}: {:?} is not a time such as 90s, 15m, 8h or 7d", flag, text));
  }
  return Device::Seconds(count * unit->second);
}

}  // namespace coopref::cli
