#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// What a reduction, a change of use, a per-element operation or a query of coordinates needs of a
/// device, in the program's extension. Other statements give nothing.
std::optional<Feature> feature_of_operation(const Program& program, const Statement& statement);

MulAddRequest request_for(const Program& program, const op::MulAdd& product);

/// The first thing that the case needs and the device does not list, if there is one.
std::optional<std::string> why_unsupported(const Case& test, const Capabilities& capabilities,
                                           const std::set<Rule>& allowed = {});

}  // namespace coopref
