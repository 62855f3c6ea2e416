// Reads a PTX text.
#pragma once

#include "emulator/ptx/syntax/unit.h"

namespace coopref::ptx::syntax {

/// The text must outlive the result. Throws InvalidInput with the line, or Unsupported.
Unit parse(std::string_view text, std::string name);

/// The bits of a literal as a value of so many bits, which is a float if `format` is given.
Bits literal_bits(const Operand& literal, std::uint32_t width, std::optional<Type> format);

}  // namespace coopref::ptx::syntax
