#include "drivers/common/settings.h"

#include <charconv>
#include <cstdlib>
#include <ranges>

#include "emulator/support/names.h"

namespace coopref::drivers {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::string> list_variable(const char* name) {
  const std::string text = variable(name);
  std::vector<std::string> items;
  for (const auto item : std::views::split(text, ',')) items.emplace_back(item.begin(), item.end());
  return items;
}

std::uint32_t number_variable(const char* name) {
  const std::string text = variable(name);
  std::uint32_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!text.empty() && (error != std::errc() || *stop != '\0'))
    throw InvalidInput(fmt::format("{}: {:?} is not a whole number", name, text));
  return number;
}

std::string as_list(const std::vector<std::string>& items) {
  for (const std::string& item : items) {
    if (item.find(',') != item.npos)
      throw InvalidInput(fmt::format("{:?} holds a comma; write ? in its place", item));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings{.profile = variable("COOPREF_PROFILE"),
                    .allowed = list_variable("COOPREF_ALLOW"),
                    .suppressions = variable("COOPREF_SUPPRESSIONS"),
                    .checks = number_variable("COOPREF_NO_CHECKS") == 0,
                    .strict = number_variable("COOPREF_STRICT") != 0,
                    .capture = variable("COOPREF_CAPTURE"),
                    .captured = list_variable("COOPREF_CAPTURE_KERNELS"),
                    .threads = number_variable("COOPREF_THREADS"),
                    .journal = variable("COOPREF_JOURNAL")};
  if (settings.profile.empty())
    throw InvalidInput("COOPREF_PROFILE is not set; run the program under `coopref emulate`");
  return settings;
}

std::map<std::string, std::string> Settings::to_environment() const {
  return {{"COOPREF_PROFILE", profile},
          {"COOPREF_ALLOW", as_list(allowed)},
          {"COOPREF_SUPPRESSIONS", suppressions},
          {"COOPREF_NO_CHECKS", checks ? "" : "1"},
          {"COOPREF_STRICT", strict ? "1" : ""},
          {"COOPREF_CAPTURE", capture},
          {"COOPREF_CAPTURE_KERNELS", as_list(captured)},
          {"COOPREF_THREADS", threads == 0 ? "" : std::to_string(threads)},
          {"COOPREF_JOURNAL", journal}};
}

}  // namespace coopref::drivers
