// A kernel as plain data: what a front end makes, and the machine runs.
#pragma once

#include <deque>
#include <functional>

#include "emulator/simt/extension.h"
#include "emulator/simt/matrix_steps.h"
#include "emulator/simt/vector_steps.h"

namespace coopref::simt {

using Step =
    std::variant<Compute, Copy, Undefine, ChooseMatrix, Index, LoadRegisters, StoreRegisters, Load,
                 Store, ArrayLength, Atomic, Fence, SubgroupBarrier, Shuffle, ReduceLanes, Ballot,
                 Jump, Branch, Switch, Call, Return, JoinPaths, Violation, Visit, Converge,
                 WorkgroupBarrier, FillMatrix, MapMatrix, MultiplyAdd, ReduceMatrix, PerElement,
                 Coordinate, LoadMatrix, StoreMatrix, EditTensor, LoadTensor, StoreTensor,
                 OffsetPointer, MultiplyVector, AccumulateVector, ExtensionStep>;

/// Why an instruction's result may differ from a device's bits.
enum class Inexactness : std::uint8_t {
  none,
  approximation,
  fusion,
  order,
  lane_layout,
  summation,
  atomic_order,
  optimal_layout,
};
constexpr auto names(Inexactness) {
  return name_list("", "devices approximate it", "a compiler may fuse or reorder it",
                   "the device chooses the order", "the profile has no measured lane layout",
                   "the profile has no evidence for the summation",
                   "the device chooses the order of atomics",
                   "the profile has no measured optimal layout");
}

/// A register that the machine fills before a workgroup starts, and that no step writes.
struct Input {
  /// Subgroups take the invocations in the order of their local index.
  enum class Kind : std::uint8_t {
    workgroups,
    workgroup_id,
    local_id,
    local_index,
    subgroup_index,
    lane_index,
  };

  Kind kind;
  std::uint32_t axis;
  Register to;
};

/// A register at the start, in all lanes.
struct Initial {
  Word bits = 0;
  std::optional<Site> undefined_at;
  MatrixValue* matrix = nullptr;  // one of the constants
  bool is_scratch = false;        // steps write it before they read it, so it needs no value
};

/// A memory that the program names by its number.
struct Region {
  std::string name;
  std::optional<std::uint64_t> shared_size;  // if each workgroup has its own
  bool zeroed = false;
};

struct Program {
  struct Line {
    Step step;
    Site site;
  };
  /// A step that writes a variable which is known before the run.
  struct Assignment {
    std::uint32_t position;
    Range variable;
    /// The source picks the variable by an index, so a path that was not taken does not count.
    bool is_indexed = false;
  };

  /// It starts at 0. Lanes that branch apart meet again wherever the order of blocks lets them:
  /// those whose next step comes first in it run first.
  std::vector<Line> code;
  std::vector<std::uint32_t> positions;  // by Label
  std::vector<Assignment> assignments;   // by position
  std::vector<Initial> image{1};         // by register; 0 stands for operands that are absent
  std::vector<Input> inputs;
  std::vector<Region> regions;

  const Profile* profile = nullptr;
  std::array<std::uint32_t, 3> local_size{};
  Launch launch;
  bool checks = true;
  bool glsl450 = false;  // as in MemoryUsage
  bool finds_non_finite = false;

  std::vector<std::pair<Site, Breach>> breaches;  // that hold before anything runs
  std::vector<std::pair<Site, Inexactness>> caveats;
  std::function<std::string(Site)> describe;

  // Steps point to these.
  std::deque<MatrixKind> matrices;
  std::deque<Function> functions;
  std::deque<MatrixValue> constants;

  std::uint32_t invocations() const { return local_size[0] * local_size[1] * local_size[2]; }
};

}  // namespace coopref::simt
