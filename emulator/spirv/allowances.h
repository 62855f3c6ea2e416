// The breaches that the user has allowed.
#pragma once

#include <set>

#include "emulator/matrix/rule.h"
#include "emulator/spirv/module.h"

namespace coopref::spirv {

/// Compilers under development emit modules that are invalid, but that mean something.
inline constexpr std::string_view invalid_module = "invalid-module";
Module::Validation validation_for(const std::vector<std::string>& allowed);

struct Allowances {
  /// Each text is RULE or RULE@FILE:LINE, where FILE may be the end of a path.
  Allowances(const Module& module, const std::vector<std::string>& texts,
             std::vector<std::string>& warnings);

  bool somewhere(Rule rule) const;

  std::set<Rule> everywhere;
  std::set<std::pair<Rule, std::uint32_t>> at_sites;
};

}  // namespace coopref::spirv
