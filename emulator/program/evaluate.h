// Evaluation of scalar expressions and functions.
#pragma once

#include <span>

#include "emulator/program/case.h"

namespace coopref {

/// Where an expression's leaves get their values.
class Environment {
 public:
  virtual ~Environment() = default;

  /// Any node from Expr::Kind::counter on. `position` is its operand's value, if it has one.
  virtual Element read(const Expr& node, std::uint32_t position) = 0;
};

Element evaluate(Context& context, const Expr& expr, Environment& environment);

/// The value of a u32 expression that makes an address or a count, and so must be defined.
std::uint32_t evaluate_index(Context& context, const Expr& expr, Environment& environment);

/// The environment of a function's body.
class Call : public Environment {
 public:
  Call(Context& context, const Function& function)
      : arguments(function.parameters.size()), context_(context), function_(function) {}

  Element operator()() { return evaluate(context_, function_.body, *this); }
  Element read(const Expr& node, std::uint32_t position) override;

  std::vector<Element> arguments;
  // For a decoder: the record, and the access through which it is read.
  std::uint64_t record = 0;
  Transfer* transfer = nullptr;

 private:
  Context& context_;
  const Function& function_;
};

}  // namespace coopref
