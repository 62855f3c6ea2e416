#include "emulator/ptx/kernel.h"

#include "emulator/ptx/lowering/lower.h"
#include "emulator/support/multiples.h"

namespace coopref::ptx {
namespace {

syntax::Layout layout_of(const Module& module, std::string_view name) {
  const auto& functions = module.unit().functions;
  const std::string_view found = module.entry(name).name;
  return lay_out(module.unit(),
                 std::ranges::find(functions, found, &syntax::Function::name) - functions.begin());
}

Lowered lowered_for(const Module& module, const syntax::Layout& layout, const Profile& profile,
                    const KernelOptions& options) {
  const auto [needed, specific] = module.target();
  const std::uint32_t offered = architecture_of(profile);
  if (needed > offered || (specific && needed != offered)) {
    throw Unsupported(fmt::format("{} is for sm_{}{}, which the profile {} cannot run",
                                  module.unit().name, needed, specific ? "a" : "", profile.name));
  }
  return lower(module.unit(), layout, profile, options);
}

std::uint64_t volume(const Extents& extents) {
  return std::min(std::uint64_t{extents[0]} * extents[1], std::uint64_t{1} << 32) * extents[2];
}

std::string spelt(const Extents& extents) { return fmt::format("({})", fmt::join(extents, ",")); }

}  // namespace

struct Kernel::State {
  State(Module its_module, std::string_view name, const Profile& profile,
        const KernelOptions& options)
      : module(std::move(its_module)),
        architecture(architecture_of(profile)),
        layout(layout_of(module, name)),
        lowered(lowered_for(module, layout, profile, options)) {}

  Extents cluster_of(const KernelLaunch& launch) const {
    return launch.cluster.value_or(layout.entry.required_cluster.value_or(Extents{1, 1, 1}));
  }

  /// The machine's Code is for one size of workgroup.
  const simt::Code& code_for(std::uint32_t threads, std::uint32_t blocks) {
    const std::scoped_lock lock(mutex);
    std::optional<simt::Code>& code = codes[{threads, blocks}];
    if (code) return *code;
    simt::Program program = lowered.program;
    program.local_size = {threads, 1, 1};
    program.launch = {1, blocks * divide_up(threads, warp_size), warp_size};
    const std::uint64_t bytes_of_thread =
        3 * sizeof(Word) * program.image.size() + 2 * layout.entry.local_bytes;
    if (bytes_of_thread * program.launch.workgroup_size() > std::uint64_t{2} << 30) {
      throw Unsupported(
          fmt::format("the registers and local memory of one cluster of {} take over 2 GiB",
                      layout.entry.name));
    }
    return code.emplace(std::move(program));
  }

  const Module module;
  const std::uint32_t architecture;
  const syntax::Layout layout;
  const Lowered lowered;

  std::mutex mutex;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::optional<simt::Code>> codes;
};

Kernel::Kernel(const Module& module, std::string_view name, const Profile& profile,
               const KernelOptions& options)
    : state_(std::make_shared<State>(module, name, profile, options)) {}

const Entry& Kernel::entry() const { return state_->layout.entry; }

std::uint32_t Kernel::sites() const { return state_->module.unit().instructions.size(); }

Place Kernel::place(simt::Site site) const {
  const syntax::Unit& unit = state_->module.unit();
  if (site >= sites()) return {};
  const syntax::Instruction& instruction = unit.instructions[site];
  const auto spell = [&](const syntax::SourceLine& source) {
    return fmt::format("{}:{}", unit.file(source), source.line);
  };
  if (unit.file(instruction.source).empty()) return {fmt::format("ptx:{}", instruction.ptx_line)};
  if (unit.file(instruction.inlined_at).empty()) return {spell(instruction.source)};
  return {spell(instruction.inlined_at), spell(instruction.source)};
}

std::string Kernel::describe(simt::Site site) const { return state_->module.unit().describe(site); }

std::optional<std::string> Kernel::launch_problem(const KernelLaunch& launch) const {
  const Entry& kernel = entry();
  const Extents &grid = launch.grid, &block = launch.block, cluster = state_->cluster_of(launch);
  const std::uint32_t architecture = state_->architecture;
  if (volume(grid) == 0 || grid[0] >> 31 != 0 || grid[1] > 65535 || grid[2] > 65535) {
    return fmt::format("a grid of {} is empty, or beyond (2^31 - 1,65535,65535)", spelt(grid));
  }
  const std::uint32_t most_threads = std::min(kernel.most_threads.value_or(1024), 1024U);
  if (volume(block) == 0 || volume(block) > most_threads || block[2] > 64) {
    return fmt::format("a block of {} is empty, has over {} threads, or is over 64 deep",
                       spelt(block), most_threads);
  }
  if (kernel.required_block && kernel.required_block != block) {
    return fmt::format("{} needs a block of {}, not {}", kernel.name, spelt(*kernel.required_block),
                       spelt(block));
  }
  if (kernel.required_cluster && kernel.required_cluster != cluster) {
    return fmt::format("{} needs a cluster of {}, not {}", kernel.name,
                       spelt(*kernel.required_cluster), spelt(cluster));
  }
  if (kernel.needs_cluster && !kernel.required_cluster && !launch.cluster) {
    return fmt::format("{} must be launched with a cluster", kernel.name);
  }
  const std::uint32_t most_blocks = architecture < 90 ? 1 : 16;
  if (volume(cluster) == 0 || volume(cluster) > most_blocks || grid[0] % cluster[0] != 0 ||
      grid[1] % cluster[1] != 0 || grid[2] % cluster[2] != 0) {
    return fmt::format("a cluster of {} has over {} blocks, or does not divide the grid of {}",
                       spelt(cluster), most_blocks, spelt(grid));
  }
  const std::uint64_t shared =
      std::uint64_t{state_->layout.dynamic_shared_offset} + launch.dynamic_shared_bytes;
  const std::uint32_t most_shared = (architecture == 90   ? 227
                                     : architecture == 80 ? 163
                                                          : 99)
                                    << 10;
  if (shared > most_shared) {
    return fmt::format("a block needs {} bytes of shared memory, and sm_{} has {}", shared,
                       architecture, most_shared);
  }
  if (launch.parameters.size() < kernel.parameter_bytes) {
    return fmt::format("{} takes {} bytes of parameters, not {}", kernel.name,
                       kernel.parameter_bytes, launch.parameters.size());
  }
  return std::nullopt;
}

simt::Findings Kernel::launch(const KernelLaunch& launch) const {
  if (const auto problem = launch_problem(launch)) throw InvalidInput(*problem);
  if (volume(launch.grid) >= 1 << 29) throw Unsupported("a grid has 2^29 blocks or more");
  const Lowered& lowered = state_->lowered;
  Grid grid(launch, state_->cluster_of(launch), state_->layout, lowered.needs,
            lowered.program.checks);
  const simt::Code& code = state_->code_for(grid.threads_in_block(), grid.blocks_in_cluster());

  simt::Request request = launch.request;
  request.groups = grid.clusters;
  request.extension = &grid;
  request.warnings = warning_rules();
  // The machine keeps what it needs to take writes back, which only checks and threads call for.
  request.memories.clear();
  for (const Allocation& allocation : launch.allocations) {
    if (grid.checks || request.threads != 1) request.memories.push_back(allocation.memory);
  }
  // Then one RaceChecker must see all blocks.
  if (grid.checks && lowered.needs.orders_blocks) request.threads = 1;
  try {
    simt::Findings findings = dispatch(code, request);
    grid.flush_prints();
    return findings;
  } catch (const UndefinedBehavior&) {
    grid.flush_prints();
    throw;
  }
}

std::set<Rule> warning_rules() {
  std::set<Rule> rules;
  std::ranges::copy_if(all_of<Rule>(), std::inserter(rules, rules.end()), warns);
  return rules;
}

std::uint32_t architecture_of(const Profile& profile) {
  const auto offers = [&](std::string_view path, Type type) {
    return std::ranges::any_of(profile.capabilities.forms, [&](const Form& form) {
      return form.path == path && form.types.a == type;
    });
  };
  // Later GPUs than these have products with block scales.
  if (offers("mma", Type::tf32) && profile.capabilities.scaled_forms.empty() &&
      !profile.name.starts_with("sm1")) {
    return offers("wgmma", Type::f16) ? 90 : offers("mma", Type::e4m3) ? 89 : 80;
  }
  throw Unsupported(
      fmt::format("PTX runs on the profiles sm80, sm89 and sm90, and not on {}", profile.name));
}

}  // namespace coopref::ptx
