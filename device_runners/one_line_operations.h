// The operations whose value is one expression in each language. Any other needs an `emit` in each
// back end.
#pragma once

#include "emulator/program/statement.h"

namespace coopref {

/// A name in braces stands for that field of the statement, and {symbol} for its operator's sign.
/// CUDA has no operations on matrices, so its text gives the component `c`.
struct OneLine {
  std::string_view glsl, slang, cuda;
};

constexpr OneLine one_line(const op::Arithmetic&) {
  return {"{x} {symbol} {y}", "{x} {symbol} {y}", "op_{operation}({x}.x[c], {y}.x[c])"};
}

constexpr OneLine one_line(const op::Negate&) {
  return {"-{source}", "-{source}", "op_negate({source}.x[c])"};
}

constexpr OneLine one_line(const op::Scale&) {
  return {"{source} * {factor}", "{source} * {factor}", "op_multiply({source}.x[c], {factor})"};
}

template <class Op>
concept FitsOneLine = requires(const Op& operation) { one_line(operation); };

}  // namespace coopref
