// Four warps, and the multiplications that they have under way (ISA 9.7.15).
#pragma once

#include "emulator/ptx/units/accumulator.h"
#include "emulator/ptx/units/warp.h"

namespace coopref::ptx {

class Warpgroup {
 public:
  static constexpr std::uint32_t size = 4;

  void reset();

  /// The last of the warps to arrive issues it for all.
  void arrive(Warp& w, const step::Wgmma& step);
  void fence(const Warp& w);
  void commit(const Warp& w);
  void wait(Warp& w, std::uint32_t pending);
  void use(Warp& w, const step::UseRegisters& step);

 private:
  /// A wgmma: its number, which goes on from block to block, and its time.
  struct Issue {
    std::uint64_t number = 0;
    Time time = 0;
  };
  /// What one warp has last done with a register.
  struct Use {
    std::uint64_t issue = 0;
    bool accumulates = false;
    std::uint64_t since_fence = 0;  // the number of the fence before its last other use
    simt::Site wgmma = 0, other = 0;
  };
  struct Member {
    std::vector<Use> uses;  // by register
    std::vector<Issue> committed;
    std::uint64_t finished = 0, fences = 1;
    bool has_fenced = false;
  };

  static std::span<Warp> warps_of(const Warp& w) {
    return w.block.warps.subspan(w.index / size * size, size);
  }
  Member& member(const Warp& w);
  void issue(Warp& w, const step::Wgmma& step);
  void check_registers(Warp& w, const step::Wgmma& step);
  Accumulator& accumulator_for(Warp& w, const step::Wgmma& step, bool accumulates);
  /// Puts the accumulator that has this register, if any, back into its registers.
  void retire(const Warp& w, Register held);

  std::array<const step::Wgmma*, size> arrivals_{};
  Issue last_;
  std::array<Member, size> members_;
  std::vector<Accumulator> accumulators_;
  std::vector<std::uint8_t> holders_;  // by register: 1 + the index of its accumulator, or 0
};

}  // namespace coopref::ptx
