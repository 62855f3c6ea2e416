// Runs workgroups, one after another. Their subgroups take turns, each until it has to wait.
#pragma once

#include "emulator/simt/dispatch.h"
#include "emulator/simt/schedule.h"
#include "emulator/simt/subgroup.h"

namespace coopref::simt {

class Workgroup {
 public:
  Workgroup(const Code& code, const Request& request, Context& context, Schedule& schedule,
            std::uint32_t thread, Findings& findings);
  Workgroup(const Workgroup&) = delete;

  void run(std::uint32_t index);
  /// Only with an Extension.
  Units& units() const { return *units_; }
  /// Gives up a run on several threads, because what happens next depends on their schedule.
  void require_one_thread() const {
    if (schedule_.threads() > 1) throw Schedule::Abandoned{};
  }

  // Memory.
  /// The memory that an address names. Its offset may lie outside.
  AddressSpace::Place locate(Bits address, bool writes) const {
    const std::size_t number = Address::memory(address);
    Memory* memory = number < memories_.size() ? memories_[number] : nullptr;
    if (memory && (!writes || memory->writable())) return {memory, Address::offset(address)};
    return locate_unnumbered(address, writes);
  }
  /// A value for a message: in words if it is an address.
  std::string describe(Bits value) const;
  /// Something has changed that a subgroup may be waiting for.
  void note_change() { ++changes_; }
  std::uint64_t changes() const { return changes_; }
  /// The step at hand has read bytes that the dispatch must not write.
  void note_constant(const Memory& memory, const Lines& lines) {
    findings_.constant_reads.insert({context_.site, memory.location(lines.offset), lines.offset,
                                     lines.size, lines.pitch, lines.count, &memory});
  }
  /// Must be held for an atomic on a buffer.
  std::unique_lock<std::mutex> begin_atomic();

  // What is no error.
  void visit(const Visit& step) {
    if (!visited_[step.first]) note_caveats(step);
  }
  void note_non_finite(std::string_view detail);

  void count_steps(std::int64_t steps) {
    until_tick_ -= steps;
    if (until_tick_ < 0) tick();
  }

 private:
  AddressSpace::Place locate_unnumbered(Bits address, bool writes) const;
  void note_caveats(const Visit& step);
  void fill_input(Subgroup& subgroup, const Input& input) const;
  void open_windows(Subgroup& subgroup) const;
  void begin(std::uint32_t index);
  void run_with_units();
  void tick();
  void meet();
  void watch_for_deadlock();
  [[noreturn]] void report_deadlock();

  const Code& code_;
  const Request& request_;
  Context& context_;
  Schedule& schedule_;
  std::uint32_t thread_;
  Findings& findings_;

  std::vector<Memory*> memories_;
  std::deque<Memory> shared_;
  std::vector<Subgroup> subgroups_;
  std::unique_ptr<Units> units_;
  std::vector<std::uint8_t> visited_;  // by inexactness

  std::uint32_t index_ = 0;
  std::uint64_t steps_ = 0;  // at the next tick
  std::int64_t until_tick_ = 0;
  bool has_turn_ = false, passed_turn_ = false;

  std::uint64_t changes_ = 0, polled_rounds_ = 0;
  std::vector<Word> recorded_;
};

}  // namespace coopref::simt
