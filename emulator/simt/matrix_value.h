// A cooperative matrix as one subgroup holds it, in one register.
#pragma once

#include <optional>
#include <vector>

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include "emulator/matrix/fragment.h"
#include "emulator/simt/lanes.h"

namespace coopref::simt {

struct MatrixKind {
  MatrixType type;
  LaneLayout lanes;
};

/// What a matrix remembers of its past.
struct History {
  std::optional<Site> origin;  // of its undefined elements
  /// The loads that each element was computed from in its own place, as in `Access::tile`.
  std::array<std::uint32_t, 4> tiles{};

  void add(const History& other) {
    if (!origin) origin = other.origin;
    for (const std::uint32_t tile : other.tiles) {
      if (tile == 0) break;
      const auto slot = std::ranges::find_if(tiles, [&](auto x) { return x == tile || x == 0; });
      if (slot != tiles.end()) *slot = tile;
    }
  }
};

/// Collective operations give a whole matrix, which registers and subgroups then share. When an
/// invocation changes a component, its subgroup goes on with a value of its own, until the next
/// collective operation joins them again.
struct MatrixValue {
  MatrixValue(const MatrixKind& of, const History& past) : kind(&of), history(past) {}
  MatrixValue(const MatrixKind& of, Matrix&& matrix, const History& past)
      : kind(&of), whole(std::move(matrix)), history(past) {}
  const MatrixKind* kind;
  std::optional<Matrix> whole;
  History history;
  std::vector<Element> components;  // lane by lane, where it is not whole
  /// Only one thread sees a value, so this need not be atomic. Threads do share the program's
  /// constants, whose holders are not counted.
  std::optional<std::uint32_t> holders = 0;
};

inline void intrusive_ptr_add_ref(MatrixValue* value) {
  if (value->holders) ++*value->holders;
}
inline void intrusive_ptr_release(MatrixValue* value) {
  if (value->holders && --*value->holders == 0) delete value;
}
using SharedMatrix = boost::intrusive_ptr<MatrixValue>;

inline SharedMatrix share(MatrixValue value) {
  value.holders = 0;
  return new MatrixValue(std::move(value));
}

}  // namespace coopref::simt
