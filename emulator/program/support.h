#pragma once

#include "emulator/program/case.h"

namespace coopref {

MulAddRequest request_for(const Program& program, const op::MulAdd& product);

/// The first thing that the case needs and the device does not list, if there is one.
std::optional<std::string> why_unsupported(const Case& test, const Capabilities& capabilities,
                                           const std::set<Rule>& allowed = {});

}  // namespace coopref
