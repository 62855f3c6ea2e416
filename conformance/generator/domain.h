// Sets of values. The generator works from a result back to its operands, and asks of each operand
// a domain that keeps the operation defined and, in a portable case, exact.
#pragma once

#include <optional>
#include <span>

#include "conformance/choices.h"
#include "emulator/matrix/scalar.h"

namespace coopref::generator {

struct Domain {
  enum class Kind : std::uint8_t {
    any,   // every bit pattern
    grid,  // n / 2^fraction, for whole n up to `limit` in magnitude
    // Only moves keep a value in these.
    divisor,   // an integer but 0 and -1, or a float that is a power of two
    ordinary,  // a normal float
  };

  Kind kind = Kind::any;
  std::uint32_t limit = 0;
  std::uint32_t fraction = 0;
  bool nonnegative = false;
  bool error_free = false;  // no multiply-add of floats has touched it, so it may decide something

  bool only_moved() const { return kind > Kind::grid; }
  bool contains(const Domain& other) const;
  /// A grid for one of `count` terms whose sum lies in this one.
  Domain share(std::uint32_t count) const;
  /// The part of a grid that the type holds exactly.
  Domain within(Type type) const;
};

using DomainPair = std::pair<Domain, Domain>;

/// Some grid of the type.
Domain some_grid(Choices& choices, Type type);

/// Two grids whose products lie in this one.
DomainPair factors(Choices& choices, const Domain& product, Type left, Type right);

/// What `x op y` asks of its operands, if it can stay in `result`.
std::optional<DomainPair> operands_for(Choices& choices, Operator op, Type type,
                                       const Domain& result);

/// What a conversion asks of its source. With `exact`, it must not round.
Domain source_for(Choices& choices, Type from, Type to, const Domain& result, bool exact);

Bits draw(Choices& choices, Type type, const Domain& domain);

/// Values that reveal position: independent draws, in a style chosen for them all.
void draw(Choices& choices, Type type, const Domain& domain,
          std::span<const std::span<std::uint8_t>> lines);

}  // namespace coopref::generator
