// A subgroup of the machine, with what PTX adds to it, and the steps that it can take.
#pragma once

#include "emulator/ptx/units/block.h"
#include "emulator/ptx/units/steps.h"
#include "emulator/simt/subgroup.h"

namespace coopref::ptx {

class Cluster;
class Warpgroup;
class RaceChecker;

class Warp {
 public:
  /// Why some lanes last went to sleep. The likeliest cause of a deadlock comes first.
  struct Wait {
    enum class Kind : std::uint8_t {
      registers,
      mbarrier,
      memory,
      lanes,
      warpgroup,
      barrier,
      cluster
    };

    Kind kind;
    std::uint32_t which;  // a barrier's number, or an mbarrier's offset
    Mask lanes;
    simt::Site site;
  };

  Warp(simt::Subgroup& subgroup, Cluster& its_cluster, Block& its_block, Warpgroup& its_group,
       std::uint32_t its_index);

  simt::Subgroup& s;
  simt::Registers& registers;
  Context& context;
  Cluster& cluster;
  Block& block;
  Warpgroup& group;
  RaceChecker* const watch;   // null without checks
  const std::uint32_t index;  // in the block

  Mask live = 0;  // the lanes that have not ended
  // The lanes that sleep for each reason.
  Mask gathering = 0, polling = 0, at_warp_barrier = 0, at_exchange = 0, at_cluster_barrier = 0;
  std::vector<Wait> waits;

  std::array<Word, warp_size> warp_barrier_members{};        // by lane
  std::array<const step::Exchange*, warp_size> exchanges{};  // that the lanes wait at
  Mask cluster_arrivals = 0;
  std::uint32_t voters = 0, ayes = 0;  // at its last barrier
  /// For each thread: the registers that it owns, and the count that its setmaxnreg waits for.
  std::uint32_t owned_registers = 0, wanted_registers = 0;

  void reset();
  Mask active() const { return s.active(); }
  Threads threads() const { return {s.index(), s.active()}; }
  Threads thread(std::uint32_t lane) const { return {s.index(), simt::lane_bit(lane)}; }

  /// A value that decides an address or a count, which `what` names.
  Bits defined(Scalar from, std::uint32_t lane, std::string_view what) const;
  [[noreturn]] void refuse(std::uint32_t lane, std::string_view problem) const;

  /// Whether these lanes are active now, but for those that have ended. If not, the step must
  /// return: it is taken again when the others have come.
  bool gather(Mask members);
  /// The same for an instruction that needs all 32 lanes.
  bool gather_whole();
  void sleep(Wait::Kind kind, std::uint32_t which = 0);
  /// The active lanes have looked for something in vain, and let all others have a turn.
  void poll(Wait::Kind kind, std::uint32_t which = 0);
  /// They have read memory that another thread may change.
  void note_look();
  void note_exit();

  std::string describe(const Wait& wait) const;

 private:
  void forget_waits();

  std::uint64_t changes_at_look_ = 0;
  std::uint32_t looks_ = 0;
};

// lanes.cpp
void execute(Warp& w, const step::Evaluate& step);
void execute(Warp& w, const step::ReadClock& step);
void execute(Warp& w, const step::RequireDefined& step);

// exchanges.cpp
void execute(Warp& w, const step::Gather& step);
void execute(Warp& w, const step::Exchange& step);
/// Lets the lanes go on whose members have all come to an exchange of their kind, or have ended.
void try_exchange(Warp& w);

// accesses.cpp
void execute(Warp& w, const step::Load& step);
void execute(Warp& w, const step::Store& step);
void execute(Warp& w, const step::Atomic& step);
void execute(Warp& w, const step::Fence& step);
void execute(Warp& w, const step::ProxyFence& step);

// print.cpp
void execute(Warp& w, const step::Print& step);
void execute(Warp& w, const step::FailAssertion& step);

// barriers.cpp
void execute(Warp& w, const step::WarpBarrier& step);
void execute(Warp& w, const step::Barrier& step);
void execute(Warp& w, const step::CountVotes& step);
void execute(Warp& w, const step::ClusterArrive& step);
void execute(Warp& w, const step::ClusterWait& step);
void execute(Warp& w, const step::SetRegisterCount& step);
void execute(Warp& w, const step::Exit& step);

// mbarriers.cpp
void execute(Warp& w, const step::MbarrierInit& step);
void execute(Warp& w, const step::MbarrierUpdate& step);
void execute(Warp& w, const step::MbarrierAwaitCopies& step);
void execute(Warp& w, const step::MbarrierTest& step);

// copies.cpp
void execute(Warp& w, const step::CopyAsync& step);
void execute(Warp& w, const step::CommitGroup& step);
void execute(Warp& w, const step::WaitForGroups& step);
void execute(Warp& w, const step::CopyBulk& step);
void execute(Warp& w, const step::StoreAsync& step);

// tensor_copies.cpp
void execute(Warp& w, const step::CopyTensor& step);
void execute(Warp& w, const step::CopyTensorMap& step);
void execute(Warp& w, const step::AcquireTensorMap& step);

// matrices.cpp
void execute(Warp& w, const step::MoveMatrices& step);
void execute(Warp& w, const step::MoveFragment& step);
void execute(Warp& w, const step::Multiply& step);

// warpgroup.cpp
void execute(Warp& w, const step::Wgmma& step);
void execute(Warp& w, const step::WgmmaFence& step);
void execute(Warp& w, const step::WgmmaCommit& step);
void execute(Warp& w, const step::WgmmaWait& step);
void execute(Warp& w, const step::UseRegisters& step);

}  // namespace coopref::ptx
