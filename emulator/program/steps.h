// The work that a case takes, in steps of about one scalar operation.
#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// For one execution of the statement, without its inner blocks.
std::uint64_t steps_of(const Program& program, const Statement& statement);

/// For setting up one workgroup's shared arrays and variables.
std::uint64_t steps_to_start(const Case& test);

/// What the constants alone show that a whole run takes, so that it can be refused at once.
double least_steps(const Case& test);

}  // namespace coopref
