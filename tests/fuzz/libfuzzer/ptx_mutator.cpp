#include <cctype>
#include <vector>

#include "tests/fuzz/libfuzzer/mutators.h"

namespace coopref::fuzz {
namespace {

/// Names, numbers, or with `modifiers` the words that follow a dot.
std::vector<std::string_view> ptx_words(std::string_view text, bool modifiers) {
  const auto is_in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '%' || c == '$' || c == ':';
  };
  std::vector<std::string_view> words;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 1) {
    for (end = first; end < text.size() && is_in_word(text[end]);) ++end;
    if (end > first && modifiers == (first > 0 && text[first - 1] == '.'))
      words.push_back(text.substr(first, end - first));
  }
  return words;
}

std::string_view ptx_statement(std::string_view text, Random& random) {
  const std::size_t start = text.find(';', random.below(text.size())),
                    end = text.find(';', start + 1);
  return start == text.npos || end == text.npos ? text.substr(text.size())
                                                : text.substr(start + 1, end - start);
}

}  // namespace

std::optional<std::string> mutate_ptx(std::string_view input, std::string_view donor,
                                      Random& random) {
  const std::size_t way = random.below(8);
  const bool of_modifiers = way < 3;
  const auto words = ptx_words(input, of_modifiers),
             others = ptx_words(of_modifiers ? donor : input, of_modifiers);
  if (words.empty() || others.empty()) return std::nullopt;
  const std::string_view old = way < 6 ? random.pick(words) : ptx_statement(input, random);
  std::string made(way == 7   ? ptx_statement(random.one_in(2) ? donor : input, random)
                   : way == 6 ? ""
                              : random.pick(others));
  if (way == 5) made = std::to_string(random.edge());
  if (way == 2 || way == 7) made.insert(0, way == 2 ? std::string(old) + '.' : std::string(old));
  return std::string(input).replace(old.data() - input.data(), old.size(), made);
}

}  // namespace coopref::fuzz
