// A kernel of a PTX module, compiled for a profile, and its launches.
#pragma once

#include <functional>

#include "emulator/ptx/module.h"
#include "emulator/simt/dispatch.h"

namespace coopref::ptx {

struct KernelOptions {
  bool checks = true;
  bool fuses = true;  // products with the sums that take them; false is ptxas's --fmad=false
  std::vector<std::uint64_t> global_addresses;  // in the order of Module::globals
};

/// Global memory. It starts at a multiple of 256 on a GPU; here any address below 2^47 will do.
/// The Memory's name stands in messages, and it keeps its definedness from launch to launch.
struct Allocation {
  std::uint64_t address;
  Memory* memory;
};

struct KernelLaunch {
  Extents grid = {1, 1, 1};  // in blocks, not in clusters
  Extents block = {1, 1, 1};
  std::optional<Extents> cluster;  // by default the kernel's own, or else single blocks
  std::uint32_t dynamic_shared_bytes = 0;
  std::span<const std::uint8_t> parameters;  // laid out as Entry::parameters says
  std::vector<Allocation> allocations;       // all that are live, the module's globals too

  /// Takes what the kernel prints, a call at a time, in the order of the blocks.
  std::function<void(std::string_view)> print;
  /// The caller sets `allowed`, `allowed_at`, `keep_going`, `max_steps` and `threads`. The launch
  /// fills in the rest.
  simt::Request request{.groups = {}, .max_steps = 2'000'000'000};
};

/// Where an instruction stands, as FILE:LINE of the CUDA or Python source.
struct Place {
  std::string outer;  // in the function that is not inlined; ptx:LINE without .loc
  std::string inner;  // in the innermost inlined function, if there is one

  auto operator<=>(const Place&) const = default;
};

/// Copies share it, and threads may launch it at once.
class Kernel {
 public:
  /// The profile must outlive it. Throws Unsupported, which names the first instruction that
  /// coopref or the profile lacks, or InvalidInput.
  Kernel(const Module& module, std::string_view name, const Profile& profile,
         const KernelOptions& options = {});

  const Entry& entry() const;

  /// Sites, as in simt::Report and `allowed_at`, count the module's instructions from 0.
  std::uint32_t sites() const;
  Place place(simt::Site site) const;
  /// As in "wgmma.mma_async at matmul.py:31 (ptx:412)".
  std::string describe(simt::Site site) const;

  /// Why a GPU would refuse the launch, if it would: the sizes of grid, block, cluster, shared
  /// memory and parameters, against the architecture's limits and the kernel's directives.
  std::optional<std::string> launch_problem(const KernelLaunch& launch) const;

  /// Throws InvalidInput with the launch's problem. Without `keep_going` the first breach is thrown
  /// as UndefinedBehavior; warnings are always returned among the reports. A `trap` or a failed
  /// assertion is the rule `unreachable`, which is fatal.
  simt::Findings launch(const KernelLaunch& launch) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Whether a report of this rule is only a warning. Compilers emit stores of one value on purpose.
constexpr bool warns(Rule rule) { return is_warning(rule) || rule == Rule::same_value_race; }
std::set<Rule> warning_rules();

/// The architecture that a profile stands for, as 80, 89 or 90. Throws Unsupported for others.
std::uint32_t architecture_of(const Profile& profile);

}  // namespace coopref::ptx
