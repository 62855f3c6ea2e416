#include "emulator/direct/ptx_names.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include <fmt/ranges.h>

namespace coopref::ptx {

// The C++ library's demangler gives up on names as long as CUTLASS's. A mangled name starts with
// its namespaces and itself, each after its length.
std::string plain_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  std::vector<std::string_view> parts;
  for (std::string_view rest = std::string_view(symbol).substr(2);;) {
    rest.remove_prefix(std::min(rest.find_first_not_of("NL"), rest.size()));  // nested, static
    std::size_t length = 0;
    rest = {std::from_chars(rest.begin(), rest.end(), length).ptr, rest.end()};
    if (length == 0 || length > rest.size()) break;
    if (!rest.starts_with("_GLOBAL__N")) parts.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
    if (!symbol.starts_with("_ZN")) break;
  }
  return parts.empty() ? symbol : fmt::to_string(fmt::join(parts, "::"));
}

}  // namespace coopref::ptx
