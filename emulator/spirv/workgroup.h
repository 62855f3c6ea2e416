// Runs workgroups, one after another: their subgroups take turns between collective operations.
#pragma once

#include "emulator/matrix/transfer.h"
#include "emulator/spirv/subgroup.h"

namespace coopref::spirv {

/// Thrown at a write to a buffer whose reads have not been recorded. The run must start again.
struct UnexpectedWrite {
  const Memory* buffer;
};

/// What a run found that is no error.
struct Observations {
  std::vector<Caveat> caveats;  // by site
  std::optional<std::string> first_non_finite;
};

class Workgroup {
 public:
  /// `memories` goes by the number in an Address. Shared and unbound ones are null.
  Workgroup(const Program& program, Context& context, std::vector<Memory*> memories,
            std::array<std::uint32_t, 3> groups, std::uint64_t max_steps,
            Observations& observations);
  Workgroup(const Workgroup&) = delete;

  void run(std::uint32_t index);

  const std::array<std::uint32_t, 3>& groups() const { return groups_; }
  Observations& observations() { return observations_; }
  void note(Caveat caveat) { observations_.caveats[context_.site] = caveat; }
  void note_non_finite(std::string_view detail);

  Memory& memory(Bits address) const {
    const std::size_t number = Address::memory(address);
    if (number >= memories_.size() || !memories_[number]) missing(address);
    return *memories_[number];
  }
  Memory& memory_to_write(Bits address) const {
    Memory& target = memory(address);
    if (!target.writable()) throw UnexpectedWrite{&target};
    return target;
  }
  /// A value for a message: in words if it is an address.
  std::string describe(Bits value) const;

  void count_steps(std::int64_t steps) {
    steps_ += steps;
    if (steps_ > max_steps_) out_of_steps();
  }

 private:
  [[noreturn]] void missing(Bits address) const;
  [[noreturn]] void out_of_steps() const;
  void allocate_shared();
  void require_convergence();

  const Program& program_;
  Context& context_;
  std::vector<Memory*> memories_;
  std::deque<Memory> shared_;
  std::vector<Subgroup> subgroups_;
  std::array<std::uint32_t, 3> groups_;
  std::uint64_t steps_ = 0, max_steps_;
  Observations& observations_;
};

}  // namespace coopref::spirv
