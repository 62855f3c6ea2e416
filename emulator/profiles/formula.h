// A profile's formula for how a compiler computes a function. See docs/explanation/functions.md.
#pragma once

#include <string>

#include "emulator/numeric/function_unit.h"

namespace coopref {

/// Straight-line code. Its operands come first, and its last step gives the result.
struct Formula {
  enum class Op : std::uint8_t {
    operand,
    number,
    negate,
    add,
    subtract,
    multiply,
    divide,  // correctly rounded
    fma,
    abs,
    floor,
    min,
    max,
    less,
    select,
    flush,
    convert,
    approximate,
  };

  struct Step {
    Op op;
    Type type;                            // of the result; for `less`, of the operands
    std::vector<std::uint32_t> operands;  // earlier steps
    double number = 0;
    Approximation function = Approximation::rcp;
  };

  std::vector<Step> steps;
};

struct FormulaContext {
  Type type;                          // of the operands and the result
  std::vector<std::string> operands;  // their names
  bool fuses = false;                 // a product with the sum that takes it
  /// What `/` stands for, in x and y. If it is empty, the quotient is correctly rounded.
  std::string division;
};

/// Throws InvalidInput.
Formula parse_formula(std::string_view text, const FormulaContext& context);

}  // namespace coopref
