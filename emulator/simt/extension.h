// How a front end adds hardware of its own to the machine, such as named barriers or copy engines.
#pragma once

#include <memory>
#include <span>

namespace coopref::simt {

class Subgroup;
class Workgroup;

/// A step that the front end defines. It finds its state in `Workgroup::units`.
struct ExtensionStep {
  void (*execute)(Subgroup& subgroup, const void* operands);
  std::shared_ptr<const void> operands;
  bool is_atomic = false;  // it may call `Workgroup::begin_atomic`
};

/// The added hardware of the workgroups that one thread runs. Its steps put lanes to sleep and wake
/// them, so that each lane can wait for any other. They take the place of the collective steps.
class Units {
 public:
  virtual ~Units() = default;

  virtual void begin(std::uint32_t workgroup) = 0;
  /// Each subgroup has had a turn. Wakes the lanes that only poll, and tells whether there are any.
  virtual bool end_round() = 0;
  /// All subgroups have finished.
  virtual void end() = 0;
  /// No lane will ever get further. It throws.
  virtual void report_deadlock() = 0;
};

/// What the units of one dispatch share.
class Extension {
 public:
  /// A step throws this to have all writes taken back, and the dispatch start again.
  struct Restart {};

  virtual ~Extension() = default;

  /// Precedes each run of the dispatch, the first and any that replaces it.
  virtual void begin_run() = 0;
  virtual std::unique_ptr<Units> make_units(Workgroup& workgroup,
                                            std::span<Subgroup> subgroups) = 0;
};

}  // namespace coopref::simt
