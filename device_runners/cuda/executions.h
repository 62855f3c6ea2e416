// Which statements of a case run, and with which tensor layouts. No input decides either.
#pragma once

#include <map>

#include "emulator/program/case.h"

namespace coopref {

/// Has an entry for each collective statement that runs. That of a tensor access holds the
/// distinct layouts that it meets. It is empty if the case is undefined, runs too long to follow,
/// or lets the length of a fragment decide.
using Executions = std::map<const Statement*, std::vector<TensorLayout>>;

Executions trace_executions(const Case& test);

}  // namespace coopref
