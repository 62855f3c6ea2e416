// Running on several threads is a bet that no workgroups race, and that nothing ends the run. If it
// is lost, the writes are taken back and the dispatch runs again on one thread.
#include "emulator/simt/dispatch.h"

#include <algorithm>

#include "emulator/numeric/float_environment.h"
#include "emulator/numeric/parallel.h"
#include "emulator/simt/constant_reads.h"
#include "emulator/simt/workgroup.h"

namespace coopref::simt {
namespace {

/// Which access these blame depends on how workgroups interleave.
bool depends_on_schedule(Rule rule) {
  return rule == Rule::data_race || rule == Rule::same_value_race || rule == Rule::private_access;
}

std::uint32_t count_workgroups(const Request& request) {
  return request.groups[0] * request.groups[1] * request.groups[2];
}

/// What one thread does of a dispatch.
class Worker {
 public:
  Worker(const Code& code, const Request& request, Schedule& schedule, std::uint32_t thread,
         std::optional<RaceDetector> races)
      : code_(code),
        request_(request),
        schedule_(schedule),
        thread_(thread),
        races_(std::move(races)),
        context_(*code.program.profile,
                 {count_workgroups(request), code.program.launch.subgroups,
                  code.program.launch.subgroup_size},
                 {.allowed = request.allowed,
                  .robust = true,  // where a step asks for it
                  .classify = false,
                  .checks = code.program.checks}) {
    context_.races = races_ ? &*races_ : nullptr;
    context_.describe_site = code.program.describe;
    context_.allowed_here = [this](Rule rule) {
      return request_.allowed_at.contains({rule, context_.site});
    };
    context_.tolerate = [this](Rule rule, std::string_view detail) {
      return tolerate(rule, detail);
    };
  }

  void run() {
    const DefaultFloatEnvironment environment;
    for (const auto& [site, breach] : code_.program.breaches) {
      context_.site = site;
      context_.enforce(breach);
    }
    Workgroup workgroup(code_, request_, context_, schedule_, thread_, findings);
    while (const auto index = schedule_.claim(thread_)) {
      try {
        workgroup.run(*index);
      } catch (const BrokenRule& error) {
        const bool is_race =
            error.rule == Rule::data_race || error.rule == Rule::data_race_in_subgroup;
        if (!held_ || is_race) throw;
      }
      if (held_) throw BrokenRule(Rule::uninitialized, *held_);
    }
  }

  Findings findings;

 private:
  bool tolerate(Rule rule, std::string_view detail) {
    if (context_.allowed_here(rule)) return true;
    if (!request_.keep_going && !request_.warnings.contains(rule)) {
      if (rule == Rule::uninitialized && !held_) held_ = context_.message(rule, detail);
      return rule == Rule::uninitialized;
    }
    // An extension has a detector of its own, and asks for one thread where it needs to.
    if (races_ && schedule_.threads() > 1 && depends_on_schedule(rule)) return false;
    if (reported_.emplace(rule, context_.site).second) {
      findings.reports.push_back(
          {rule, context_.site, context_.agent.workgroup, context_.message(rule, detail)});
    }
    return true;
  }

  const Code& code_;
  const Request& request_;
  Schedule& schedule_;
  std::uint32_t thread_;
  std::optional<RaceDetector> races_;
  Context context_;
  std::set<std::pair<Rule, Site>> reported_;
  /// A read that races with a later write first shows as an undefined value. So that message is
  /// held to the end of the workgroup, and gives way to a race.
  std::optional<std::string> held_;
};

std::optional<RaceDetector> first_detector(const Code& code, const Request& request) {
  const Program& program = code.program;
  if (!program.checks) return std::nullopt;
  return RaceDetector({program.invocations(), program.launch.subgroup_size}, code.usage,
                      count_workgroups(request));
}

void for_written(const Request& request, void (Memory::*action)()) {
  for (Memory* memory : request.memories) {
    if (memory && memory->writable()) (memory->*action)();
  }
}

Findings run_in_order(const Code& code, const Request& request) {
  if (request.extension) {
    for_written(request, &Memory::checkpoint);
    request.extension->begin_run();
  }
  Schedule schedule(count_workgroups(request), 1);
  Worker worker(code, request, schedule, 0, first_detector(code, request));
  try {
    worker.run();
  } catch (const BrokenRule& error) {
    if (!request.keep_going) throw;
    worker.findings.fatal = error;
  }
  return std::move(worker.findings);
}

Findings merged(const std::deque<Worker>& workers) {
  Findings all;
  for (const Worker& worker : workers) {
    const Findings& own = worker.findings;
    all.reports.insert(all.reports.end(), own.reports.begin(), own.reports.end());
    all.caveats.insert(own.caveats.begin(), own.caveats.end());
    all.constant_reads.insert(own.constant_reads.begin(), own.constant_reads.end());
  }
  std::ranges::stable_sort(all.reports, {}, &Report::workgroup);
  std::set<std::pair<Rule, Site>> seen;
  std::erase_if(all.reports, [&](const Report& x) { return !seen.emplace(x.rule, x.site).second; });
  return all;
}

std::optional<Findings> run_side_by_side(const Code& code, const Request& request,
                                         std::uint32_t threads) {
  Schedule schedule(count_workgroups(request), threads);
  const std::optional<RaceDetector> first = first_detector(code, request);
  std::deque<Worker> workers;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    workers.emplace_back(code, request, schedule, thread,
                         first ? std::optional(first->sibling()) : std::nullopt);
  }
  for_written(request, &Memory::checkpoint);
  if (request.extension) request.extension->begin_run();
  std::atomic<bool> lost = false, restarts = false;
  run_in_parallel(threads, threads, [&](std::size_t thread) {
    try {
      workers[thread].run();
    } catch (const Extension::Restart&) {
      restarts = true;
      schedule.abandon(thread);
    } catch (...) {  // the run in order meets it again, if it is the first
      lost = true;
      schedule.abandon(thread);
    }
  });
  if (restarts) throw Extension::Restart{};
  for_written(request, lost ? &Memory::roll_back : &Memory::commit);
  return lost ? std::nullopt : std::optional(merged(workers));
}

bool allows_races(const Request& request) {
  return request.allowed.contains(Rule::data_race) ||
         std::ranges::any_of(request.allowed_at,
                             [](const auto& each) { return each.first == Rule::data_race; });
}

Findings run_once(const Code& code, const Request& request) {
  const std::uint32_t workgroups = count_workgroups(request);
  if (workgroups > 1 && request.threads != 1 && !allows_races(request) &&
      !code.program.finds_non_finite) {
    const std::uint32_t threads = std::min(workgroups, usable_threads(request.threads));
    auto findings = threads > 1 ? run_side_by_side(code, request, threads) : std::nullopt;
    if (findings) return std::move(*findings);
  }
  return run_in_order(code, request);
}

}  // namespace

Findings dispatch(const Code& code, const Request& request) {
  if (code.reads_constants && code.program.checks) {
    const WriteLog log(request);
    Findings findings = run_once(code, request);
    log.check(code, findings);
    return findings;
  }
  if (!request.extension) return run_once(code, request);
  while (true) {
    try {
      Findings findings = run_once(code, request);
      for_written(request, &Memory::commit);
      return findings;
    } catch (const Extension::Restart&) {
      for_written(request, &Memory::roll_back);
    } catch (...) {
      for_written(request, &Memory::commit);
      throw;
    }
  }
}

}  // namespace coopref::simt
