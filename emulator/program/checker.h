// What the checks of a case use to refuse it.
#pragma once

#include "emulator/program/case.h"

namespace coopref {

/// A requirement that does not hold throws InvalidInput, which names the place.
struct Checker {
  const Program& program;
  std::string place = {};

  template <class... Args>
  void require(bool holds, fmt::format_string<Args...> problem, Args&&... args) const {
    if (holds) return;
    throw InvalidInput(
        fmt::format("{}: {}", place, fmt::format(problem, std::forward<Args>(args)...)));
  }

  void require(const std::optional<Breach>& breach) const {
    if (breach) throw InvalidInput(fmt::format("{}: {}: {}", breach->rule, place, breach->detail));
  }

  void require_type(const Expr& expr, Type type, std::string_view what) const {
    require(expr.type == type, "{} must be {}, not {}", what, type, expr.type);
  }

  void require_maintenance1(std::string_view what) const {
    if (program.maintenance1) return;
    require(Breach{Rule::type_mismatch, fmt::format("{} needs \"maintenance1\": true", what)});
  }

  /// Of a statement that Frame::perform takes. Its ids and expressions must have been checked.
  void check_collective(const Statement& statement) const;
};

}  // namespace coopref
