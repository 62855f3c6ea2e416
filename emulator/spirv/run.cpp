// Runs all workgroups of a dispatch.
//
// The result is defined as that of running them in order, with every access recorded. Two bets
// make it faster: that workgroups can run on all cores, and that a buffer which no instruction is
// known to write needs no record of its reads. A lost bet starts the run again without it.
#include <algorithm>
#include <atomic>
#include <mutex>

#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "emulator/numeric/float_environment.h"
#include "emulator/spirv/allowances.h"
#include "emulator/spirv/executable.h"
#include "emulator/spirv/workgroup.h"

namespace coopref::spirv {
namespace {

/// A read that races with a later write first shows as an undefined value. So that message is
/// `held` to the end of the workgroup, and gives way to a race.
void run_holding(Workgroup& workgroup, std::uint32_t index,
                 const std::optional<std::string>& held) {
  try {
    workgroup.run(index);
  } catch (const UndefinedBehavior& error) {
    if (!held || std::string_view(error.what()).starts_with(name_of(Rule::data_race))) throw;
  }
  if (held) throw UndefinedBehavior(*held);
}

class Attempt {
 public:
  Attempt(const Executable& executable, const Allowances& allowances,
          const std::vector<bool>& written, std::uint32_t threads)
      : executable_(executable),
        program_(executable.program),
        dispatch_(executable.dispatch),
        allowances_(allowances),
        threads_(threads),
        races_(new_race_detector()),
        caveats_(executable.module.instructions().size()) {
    for (std::size_t i = 0; i < dispatch_.buffers.size(); ++i) add_buffer(i, written[i]);
    Memory& push = buffers_.emplace_back("the push constants",
                                         with_addresses(*executable.push.patched, executable.push),
                                         Memory::Writable::no);
    for (const Resource& resource : program_.resources) {
      const auto buffer = executable.buffer_for(resource);
      const bool pushed = resource.kind == Resource::Kind::push && push.size() != 0;
      memories_.push_back(buffer ? &buffers_[*buffer] : pushed ? &push : nullptr);
    }
    for (std::size_t i = 0; i < dispatch_.buffers.size(); ++i) memories_.push_back(&buffers_[i]);
  }

  void run() {
    if (threads_ == 1) {
      try {
        work();
      } catch (const UndefinedBehavior& error) {
        if (!dispatch_.keep_going) throw;
        result_.errors.emplace_back(error.what());
      }
      return;
    }
    tbb::task_arena(static_cast<int>(threads_)).execute([&] {
      tbb::task_group tasks;
      for (std::uint32_t i = 0; i < threads_; ++i) tasks.run([&] { work(); });
      tasks.wait();
    });
  }

  std::size_t index_of(const Memory* buffer) const {
    std::size_t i = 0;
    while (&buffers_[i] != buffer) ++i;
    return i;
  }

  DispatchResult result() && {
    for (std::size_t i = 0; i < dispatch_.buffers.size(); ++i) {
      result_.buffers.push_back(std::move(buffers_[i]).take_bytes());
    }
    for (std::uint32_t site = 0; site < caveats_.size(); ++site) {
      if (caveats_[site] == Caveat::none) continue;
      const std::string note =
          fmt::format("{}: {}", executable_.module.describe(site), name_of(caveats_[site]));
      if (result_.inexact.empty() || result_.inexact.back() != note)
        result_.inexact.push_back(note);
    }
    return std::move(result_);
  }

 private:
  RaceDetector new_race_detector() const {
    MemoryUsage usage{.glsl450 = true};
    usage.note_store(Storage::buffer, {.is_private = true});
    usage.note_atomic(Storage::shared, {Reach::workgroup});
    if (program_.has_buffer_atomics) usage.note_atomic(Storage::buffer, {.release = true});
    const auto [x, y, z] = dispatch_.groups;
    return {{program_.invocations(), program_.launch.subgroup_size}, usage, x * y * z};
  }

  Bytes with_addresses(Bytes bytes, const HostData& data) const {
    for (const auto& [offset, buffer, byte] : data.addresses) {
      write_bits(&bytes[offset], sizeof(Bits),
                 Address::of(program_.resources.size() + buffer) + byte);
    }
    return bytes;
  }

  std::string name_of_buffer(std::size_t i) const {
    if (!dispatch_.buffers[i].name.empty()) return "buffer " + dispatch_.buffers[i].name;
    for (const Resource& resource : program_.resources) {
      if (executable_.buffer_for(resource) == i) return resource.name;
    }
    return fmt::format("buffer {}", i);
  }

  void add_buffer(std::size_t i, bool written) {
    const Bytes& bytes = executable_.bytes_of(i);
    if (dispatch_.buffers[i].undefined) {
      buffers_.emplace_back(name_of_buffer(i), Storage::buffer, bytes.size(), !dispatch_.checks);
    } else {
      buffers_.emplace_back(name_of_buffer(i), with_addresses(bytes, executable_.buffers[i]),
                            static_cast<Memory::Writable>(written || !dispatch_.checks));
    }
  }

  bool tolerate(const Context& context, Rule rule, std::string_view detail) {
    if (allowances_.at_sites.contains({rule, context.site})) return true;
    if (!dispatch_.keep_going || threads_ > 1) return false;
    if (reported_.emplace(rule, context.site).second)
      result_.errors.push_back(context.message(rule, detail));
    return true;
  }

  void work() {
    const DefaultFloatEnvironment environment;
    const auto [x, y, z] = dispatch_.groups;
    Launch launch = program_.launch;
    launch.workgroups = x * y * z;
    Context context(executable_.profile, launch,
                    {.allowed = allowances_.everywhere,
                     .robust = dispatch_.robust,
                     .classify = false,
                     .checks = dispatch_.checks});
    context.describe_site = [&](std::uint32_t site) { return executable_.module.describe(site); };
    RaceDetector races = races_.sibling();
    if (dispatch_.checks) context.races = &races;
    context.allowed_here = [&](Rule rule) {
      return allowances_.at_sites.contains({rule, context.site});
    };
    std::optional<std::string> held;
    context.tolerate = [&](Rule rule, std::string_view detail) {
      if (tolerate(context, rule, detail)) return true;
      if (rule == Rule::uninitialized && !held) held = context.message(rule, detail);
      return rule == Rule::uninitialized;
    };
    for (const auto& [site, breach] : program_.breaches) {
      context.site = site;
      context.enforce(breach);
    }

    Observations observations{std::vector<Caveat>(caveats_.size())};
    Workgroup workgroup(program_, context, memories_, dispatch_.groups, dispatch_.max_steps,
                        observations);
    const auto gather = [&] {
      const std::scoped_lock lock(mutex_);
      std::ranges::transform(caveats_, observations.caveats, caveats_.begin(), std::ranges::max);
      result_.first_non_finite = observations.first_non_finite;
    };
    try {
      for (std::uint64_t index = 0; (index = next_++) < launch.workgroups;) {
        run_holding(workgroup, index, held);
      }
    } catch (...) {
      next_ = launch.workgroups;
      gather();
      throw;
    }
    gather();
  }

  const Executable& executable_;
  const Program& program_;
  const Dispatch& dispatch_;
  const Allowances& allowances_;
  std::uint32_t threads_;
  RaceDetector races_;
  std::deque<Memory> buffers_;
  std::vector<Memory*> memories_;
  std::atomic<std::uint64_t> next_ = 0;
  std::mutex mutex_;
  std::vector<Caveat> caveats_;
  std::set<std::pair<Rule, std::uint32_t>> reported_;
  DispatchResult result_;
};

std::uint32_t threads_for(const Executable& executable, const Allowances& allowances) {
  const Dispatch& dispatch = executable.dispatch;
  if (executable.program.has_buffer_atomics || allowances.somewhere(Rule::data_race) ||
      dispatch.find_non_finite)
    return 1;
  const auto cores = static_cast<std::uint32_t>(tbb::info::default_concurrency());
  const auto [x, y, z] = dispatch.groups;
  return std::max(1U,
                  std::min({dispatch.threads == 0 ? cores : dispatch.threads, cores, x * y * z}));
}

}  // namespace

DispatchResult run(const Executable& executable) {
  std::vector<std::string> warnings = executable.program.warnings;
  const Allowances allowances(executable.module, executable.dispatch.allowed, warnings);
  std::vector<bool> written(executable.buffers.size());
  for (const Resource& resource : executable.program.resources) {
    if (const auto buffer = executable.buffer_for(resource); buffer && resource.written)
      written[*buffer] = true;
  }
  for (std::uint32_t threads = threads_for(executable, allowances);;) {
    Attempt attempt(executable, allowances, written, threads);
    try {
      attempt.run();
      DispatchResult result = std::move(attempt).result();
      result.warnings = std::move(warnings);
      return result;
    } catch (const UnexpectedWrite& write) {
      const std::size_t buffer = attempt.index_of(write.buffer);
      if (buffer == written.size())
        throw UndefinedBehavior("out-of-bounds: an address lies in no buffer");
      written[buffer] = true;
    } catch (const Error&) {
      if (threads == 1) throw;
      threads = 1;
    }
  }
}

}  // namespace coopref::spirv
