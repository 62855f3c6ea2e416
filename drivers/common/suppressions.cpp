#include "drivers/common/suppressions.h"

#include <algorithm>
#include <sstream>

#include <fnmatch.h>

#include "emulator/matrix/rule.h"
#include "emulator/support/files.h"

namespace coopref::drivers {
namespace {

void check_rule(const std::string& name) {
  const auto is_among = [&](const auto& all) { return std::ranges::count(all, name) > 0; };
  if (is_among(names(HostRule{}))) return;
  if (!is_among(names(Rule{}))) {
    throw InvalidInput(fmt::format("{:?} is not one of: {}, {}", name,
                                   fmt::join(names(Rule{}), ", "),
                                   fmt::join(names(HostRule{}), ", ")));
  }
  parse_allowed_rule(name);
}

/// A pattern of one word that matches the text.
std::string pattern_for(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view("*?[\\#").find(c) != std::string_view::npos) pattern += '\\';
    pattern += static_cast<unsigned char>(c) <= ' ' ? '?' : c;
  }
  return pattern.empty() ? "*" : pattern;
}

/// The pattern may give only the end of a path.
bool matches_place(const std::string& pattern, const std::string& place) {
  return matches(pattern, place) || matches("*/" + pattern, place);
}

}  // namespace

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

Suppressions::Suppressions(const Settings& settings) {
  for (const std::string& text : settings.allowed) {
    const std::size_t at = text.find('@');
    if (at + 1 == text.size()) throw InvalidInput(fmt::format("{:?} lacks a place after @", text));
    add({text.substr(0, at), "*", at == text.npos ? "" : text.substr(at + 1)});
  }
  if (settings.suppressions.empty()) return;
  std::istringstream lines(read_text(settings.suppressions));
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    std::istringstream stream(line);
    std::vector<std::string> words;
    for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
    if (words.empty()) continue;
    try {
      if (words.size() < 2 || words.size() > 3)
        throw InvalidInput("a line holds a rule, a pattern for the kernel, and perhaps a place");
      words.resize(3);
      add({words[0], words[1], words[2]});
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("{}:{}: {}", settings.suppressions, number, error.what()));
    }
  }
}

void Suppressions::add(Entry entry) {
  check_rule(entry.rule);
  entries_.push_back(std::move(entry));
}

bool Suppressions::cover(const Finding& finding) const {
  return can_be_suppressed(finding.severity) &&
         std::ranges::any_of(entries_, [&](const Entry& entry) {
           return entry.rule == finding.rule && matches(entry.kernel, finding.kernel) &&
                  (entry.place.empty() || matches_place(entry.place, finding.place) ||
                   matches_place(entry.place, finding.inner_place));
         });
}

bool Suppressions::cover(std::string_view rule, const std::string& kernel) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.rule == rule && entry.place.empty() && matches(entry.kernel, kernel);
  });
}

std::string Suppressions::line_for(const Finding& finding) {
  std::string line = fmt::format("{} {}", finding.rule, pattern_for(finding.kernel));
  if (finding.place.empty()) return line;
  // Without its folders, the line also holds on another machine.
  return fmt::format("{} {}", line,
                     pattern_for(finding.place.substr(finding.place.rfind('/') + 1)));
}

}  // namespace coopref::drivers
