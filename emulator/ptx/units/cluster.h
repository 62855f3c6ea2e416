// The blocks that run together. To the machine they are one workgroup.
#pragma once

#include "emulator/ptx/checks/race_checker.h"
#include "emulator/ptx/units/grid.h"
#include "emulator/ptx/units/warp.h"
#include "emulator/ptx/units/warpgroup.h"

namespace coopref::ptx {

class Cluster : public simt::Units {
 public:
  Cluster(Grid& its_grid, simt::Workgroup& workgroup, std::span<simt::Subgroup> subgroups,
          const std::optional<races::Footprints>& footprints);

  Grid& grid;
  std::vector<Block> blocks;
  std::vector<Warp> warps;
  std::vector<Warpgroup> warpgroups;
  std::optional<RaceChecker> watch;  // with checks
  std::uint32_t index = 0;
  std::uint64_t clock = 0;
  std::array<Bytes, 3> operands;  // room for those of an mma, by Use

  // barrier.cluster
  Knowledge offered, completed;

  void begin(std::uint32_t cluster) override;
  bool end_round() override;
  void end() override;
  void report_deadlock() override;

 private:
  void fill(const Warp& warp, const SpecialRegister& special) const;

  Context& context_;
};

/// Runs a step of steps.h as one of the machine's.
template <class Step>
simt::ExtensionStep as_foreign(Step step, bool is_atomic = false) {
  const auto take = [](simt::Subgroup& s, const void* operands) {
    execute(static_cast<Cluster&>(s.workgroup.units()).warps[s.index()],
            *static_cast<const Step*>(operands));
  };
  return {take, std::make_shared<const Step>(std::move(step)), is_atomic};
}

}  // namespace coopref::ptx
