#include "emulator/spirv/allowances.h"

#include <algorithm>

namespace coopref::spirv {

Module::Validation validation_for(const std::vector<std::string>& allowed) {
  using enum Module::Validation;
  return std::ranges::count(allowed, invalid_module) > 0 ? grammar : full;
}

Allowances::Allowances(const Module& module, const std::vector<std::string>& texts,
                       std::vector<std::string>& warnings) {
  for (const std::string& text : texts) {
    if (text == invalid_module) continue;
    const std::size_t at = text.find('@');
    if (text.substr(0, at) == invalid_module)
      throw InvalidInput(
          fmt::format("{} is allowed for the whole module, or not at all", invalid_module));
    const Rule rule = parse_allowed_rule(text.substr(0, at));
    if (at == text.npos) {
      everywhere.insert(rule);
      continue;
    }
    const std::string place = '/' + text.substr(at + 1);
    if (place.back() == ':' || place[place.find_last_not_of("0123456789")] != ':') {
      throw InvalidInput(fmt::format("{:?} is not RULE@FILE:LINE", text));
    }
    bool found = false;
    for (const Instruction& in : module.instructions()) {
      if (in.file == 0 ||
          !fmt::format("/{}:{}", module.definition(in.file).text(0), in.line).ends_with(place))
        continue;
      at_sites.emplace(rule, in.site);
      found = true;
    }
    if (!found) warnings.push_back(fmt::format("the module has no code at {}", place.substr(1)));
  }
}

bool Allowances::somewhere(Rule rule) const {
  return everywhere.contains(rule) ||
         std::ranges::any_of(at_sites, [&](const auto& each) { return each.first == rule; });
}

}  // namespace coopref::spirv
