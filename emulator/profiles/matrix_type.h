#pragma once

#include <cstdint>
#include <string>

#include "coopref/enums.h"
#include "emulator/numeric/format.h"

namespace coopref {

constexpr auto names(Scope) { return name_list("subgroup", "workgroup"); }
constexpr auto names(Use) { return name_list("A", "B", "accumulator"); }

struct MatrixType {
  Type component;
  Scope scope;
  std::uint32_t rows, columns;
  Use use;

  std::uint32_t size() const { return rows * columns; }
  bool operator==(const MatrixType&) const = default;
};

inline std::string format_as(const MatrixType& type) {
  return fmt::format("{} {}x{} {} {}", type.component, type.rows, type.columns, type.use,
                     type.scope);
}

}  // namespace coopref
