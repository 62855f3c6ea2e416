#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// The case for people to read, with the statement numbers that messages use.
std::string listing(const Case& test);

}  // namespace coopref
