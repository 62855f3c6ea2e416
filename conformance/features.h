// What a case exercises, as names such as "op:load-tensor" and "clamp:repeat".
#pragma once

#include <map>
#include <set>
#include <string>

#include "device_runners/runner.h"

namespace coopref {

using Features = std::set<std::string>;

/// One set for each statement. `listed` tells which path a multiply-add takes if it names none.
std::vector<Features> statement_features(const Case& test, const Capabilities& listed);

Features united(const std::vector<Features>& statements);
Features case_features(const Case& test, const Capabilities& listed);

/// Every feature that a case can have on some device. Those of types, paths and tiles are the ones
/// that `listed` has.
Features possible_features(const Capabilities& listed);

/// Whether the API lacks the feature, so that generated code stands in for it.
bool is_lowered(std::string_view feature, Api api);

}  // namespace coopref
