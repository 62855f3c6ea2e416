// The Vulkan memory model a second time, as the relations of its specification. It shares nothing
// with the race detector.
#pragma once

#include <cstddef>
#include <vector>

namespace slow_model {

enum Level { invocation, subgroup, workgroup, device };

struct Thread {
  unsigned workgroup = 0, subgroup = 0, lane = 0;
  bool operator==(const Thread&) const = default;
};

/// What one invocation does for one instruction. Storage classes are bits: 1 buffer, 2 shared.
struct Operation {
  Thread thread;
  std::size_t instruction = 0;  // the operations of a control barrier have the same

  bool reads = false, writes = false, atomic = false, is_private = false;
  unsigned storage = 0, first_byte = 0, bytes = 0;
  /// Of an atomic or a barrier; of a plain access, that of its availability or visibility
  /// operation.
  Level scope = invocation;

  bool control_barrier = false;
  unsigned semantics = 0;
  bool acquire = false, release = false, make_available = false, make_visible = false;
};

struct DataRace {
  std::size_t earlier, later;  // operations
};

/// Each read takes its value from the last write before it in the list.
std::vector<DataRace> data_races(const std::vector<Operation>& execution);

}  // namespace slow_model
