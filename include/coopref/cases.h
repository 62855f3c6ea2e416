// The fuzzer's programs as a rapidcheck generator. Link with coopref::conformance.
#pragma once

#include <string>

#include <rapidcheck.h>

#include "coopref/error.h"

namespace coopref::gen {

/// Random programs with their inputs, each as the text of a case file (docs/reference/cases.md).
/// They are valid and defined, use only what the profile lists, and shrink to others that are.
rc::Gen<std::string> cases(const std::string& profile);

}  // namespace coopref::gen
