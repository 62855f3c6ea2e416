#include "conformance/campaign/campaign.h"

#include <algorithm>
#include <mutex>

#include "conformance/campaign/identity.h"
#include "conformance/campaign/schedule.h"
#include "conformance/reduction/grouping.h"
#include "conformance/reduction/reducer.h"
#include "device_runners/slang/back_end.h"

namespace coopref {
namespace {

using Clock = std::chrono::steady_clock;

// A case is blamed for the machine's death when it has been running alone for one of them.
constexpr std::uint64_t deaths_to_blame = 2;

std::uint64_t cases_in(const Shard& shard, std::uint64_t count) {
  const std::uint64_t blocks = count / block_size;
  return (blocks / shard.count + (blocks % shard.count > shard.remainder)) * block_size +
         (shard.has(blocks) ? count % block_size : 0);
}

bool can_end_the_machine(const Target& target) {
  return !is_emulated(target.info().id.api) && !target.info().dialect.software;
}

class Campaign {
 public:
  Campaign(const CampaignOptions& options, CampaignListener& listener)
      : options_(options), listener_(listener), block_(options.shard.remainder) {}

  Summary run() && {
    std::vector<Target> first = open_targets();
    open_state(first);
    // What was in flight when the last run ended goes alone, in case it is what ended it.
    const std::set<std::uint64_t> suspects = state_->interrupted();
    for (const std::uint64_t index : suspects) {
      if (index >= options_.count) break;
      BlockSchedule schedule(shapers_, options_.seed, index / block_size);
      for (std::uint64_t i = 0; i < index % block_size; ++i) schedule.next();
      try_case(first, schedule.next());
    }
    const std::uint64_t left = progress_.planned - std::min(progress_.planned, progress_.earlier);
    const std::uint32_t jobs = std::clamp<std::uint64_t>(left, 1, options_.jobs);
    alone_ = jobs == 1;
    const auto work = [&](auto job, auto& stopping) {
      std::vector<Target> targets = job == 0 ? std::move(first) : open_targets();
      while (const auto scheduled = stopping ? std::nullopt : next_case())
        try_case(targets, *scheduled);
      locked([&] {
        progress_.job_time += Clock::now() - start_;
        listener_.progressed(progress_);
      });
    };
    try {
      run_jobs(jobs, work);
    } catch (const Error&) {
      // Another job may have failed on the wedged device before its cause was known.
      if (wedge_.empty()) throw;
      throw Error(
          wedge_ +
          ". When the campaign resumes, the cases in flight run one at a time, to find the cause");
    }
    return state_->summary(options_.count);
  }

 private:
  std::vector<Target> open_targets() const {
    return {options_.targets.begin(), options_.targets.end()};
  }

  void open_state(const std::vector<Target>& targets) {
    for (const Target& target : targets) {
      listener_.opened(target);
      const Capabilities& listed = target.info().capabilities;
      const Capabilities usable = options_.tools.language == Language::slang
                                      ? listed_for_slang(listed, target.info().id.api)
                                      : listed;
      CaseSource& shaper =
          shapers_.emplace_back(listed, Generator(usable, target.profile(), options_.tools));
      std::ranges::copy_if(options_.known, std::back_inserter(shaper.known), [&](auto& known) {
        return known.concerns(target.info(), target.profile_name());
      });
      shaper.cuda_tools = generator::cuda_tools_of(target.info());
    }
    driver_files_ = DriverFiles(targets);
    const CampaignIdentity identity = identify(options_, targets, shapers_);
    const auto path = options_.out / state_name(identity, options_.shard);
    state_.emplace(path, identity);
    state_->add_shard(options_.shard);
    state_->restore_files();
    progress_ = {cases_in(options_.shard, options_.count),
                 state_->finished_runs(0, options_.count) / targets.size(), state_->time_spent()};
    listener_.started(path, progress_);
    start_ = Clock::now();
  }

  Device::Seconds time_spent() const { return progress_.earlier_time + (Clock::now() - start_); }

  template <class Action>
  std::invoke_result_t<Action> locked(const Action& action) {
    const std::scoped_lock lock(mutex_);
    // A write that failed has left the state out of step with its file.
    if (broken_) std::rethrow_exception(broken_);
    try {
      return action();
    } catch (...) {
      broken_ = std::current_exception();
      throw;
    }
  }

  std::optional<ScheduledCase> next_case() {
    const std::scoped_lock lock(schedule_mutex_);
    if (options_.time && time_spent() >= *options_.time) return std::nullopt;
    for (; left_in_block_ == 0; block_ += options_.shard.count) {
      const std::uint64_t first = block_ * block_size;
      if (first >= options_.count) return std::nullopt;
      const std::uint64_t size = std::min(block_size, options_.count - first);
      if (locked([&] { return state_->finished_runs(first, first + size); }) ==
          size * shapers_.size())
        continue;
      schedule_.emplace(shapers_, options_.seed, block_);
      left_in_block_ = size;
    }
    --left_in_block_;
    return schedule_->next();
  }

  void try_case(std::vector<Target>& targets, const ScheduledCase& scheduled) {
    const std::string origin = fmt::format(
        "generator {}, seed {}, index {}, candidate {}, for {}", generator_version, options_.seed,
        scheduled.index, scheduled.candidate, targets[scheduled.shaper].info().name);
    const auto further_inputs = scheduled.generated.further_inputs(options_.input_sets - 1);
    bool is_new = false;
    for (RunId id{scheduled.index, 0}; id.device < targets.size(); ++id.device) {
      if (locked([&] { return state_->is_finished(id); })) continue;
      try_run(id, targets[id.device], {scheduled.generated.test, origin}, further_inputs);
      is_new = true;
    }
    locked([&] {
      progress_.cases += is_new;
      progress_.elapsed = Clock::now() - start_;
      listener_.progressed(progress_);
    });
  }

  void try_run(RunId id, Target& target, CaseFile file, std::span<const Buffers> further_inputs) {
    const auto file_under = [&](std::string group, const Judgement& judgement, const Case& test) {
      const CaseFile shown{test, file.origin, "", target.record(test, judgement)};
      finish(id, file, judgement, Finding{std::move(group)}, shown);
    };
    if (locked([&] { return state_->begin(id, options_.boot); }) >= deaths_to_blame) {
      return file_under("crash: the machine went down twice while it ran",
                        {.verdict = Verdict::crash, .detail = "it was not sent a third time"},
                        file.test);
    }
    if (can_end_the_machine(target)) state_->flush();
    try {
      const Device::Seconds compiled = target.compile_time();
      const Judgement judgement = target.judge(file.test, further_inputs);
      locked([&] { progress_.compiling += target.compile_time() - compiled; });
      if (judgement.verdict != Verdict::unsupported &&
          (options_.record || is_finding(judgement.verdict)))
        file.result = target.record(file.test, judgement);
      if (file.result && options_.record) {
        const DeviceId device = target.info().id;
        std::filesystem::create_directories(*options_.record);
        save_case(*options_.record / fmt::format("{}{}-{}-{}.json", device.api, device.index,
                                                 options_.seed, id.index),
                  file);
      }
      if (!is_finding(judgement.verdict)) return finish(id, file, judgement);
      // A timeout has had its second try.
      if (judgement.verdict != Verdict::timeout && target.judge(file.test).verdict == Verdict::pass)
        return file_under(failure_kind(judgement) + ": flaky, for it passed when it ran again",
                          judgement, file.test);
      reduce(id, target, file, judgement);
    } catch (const UndefinedBehavior& breach) {
      // One bad case must not end a week's campaign each time that it resumes.
      file_under("coopref made an undefined case",
                 {.verdict = Verdict::unsupported, .detail = breach.what()}, file.test);
    } catch (const InvalidKernel& error) {
      file_under("coopref made an invalid kernel",
                 {.verdict = Verdict::unsupported, .detail = error.what()}, file.test);
    } catch (const DeviceWedged& wedged) {
      if (!alone_) {
        locked([&] { wedge_ = wedged.what(); });
        throw;
      }
      file_under(failure_kind(wedged.judgement) + ": the device did not recover", wedged.judgement,
                 wedged.test);
      throw;
    } catch (const std::exception&) {
      // Mending the machine may take reboots, which must not count against the case.
      locked([&] { state_->withdraw(id, options_.boot); });
      throw;
    }
  }

  void reduce(RunId id, Target& target, const CaseFile& file, const Judgement& judgement) {
    const auto began = Clock::now();
    const CaseSource& shaper = shapers_[id.device];
    // Only reduction can tell whether it is a known finding.
    if (const auto site = group_by_site(judgement); site && shaper.known.empty()) {
      if (!locked([&] { return has_room(id, {*site}); }))
        return finish(id, file, judgement, Finding{*site});
    }
    Reducer reducer({shaper.listed, target.profile(),
                     [&](const Case& candidate) { return target.judge(candidate); }, shaper.known},
                    file.test, judgement, options_.reduce_time);
    reducer.reduce(Depth::features);
    const KnownFinding* known = reducer.known();
    const std::string group = reducer.group();
    Finding finding{known ? "known: " + known->name : group, known != nullptr};
    Judgement counted = reducer.judgement();
    counted.portable = judgement.portable;
    if (!known && locked([&] { return has_room(id, finding); })) reducer.reduce(Depth::values);

    CaseFile reduced{reducer.test(), file.origin + ", reduced", "",
                     target.record(reducer.test(), reducer.judgement())};
    if (reducer.is_minimal()) reduced.result->group = group;
    locked([&] { progress_.reducing += Clock::now() - began; });
    finish(id, file, counted, std::move(finding), reduced);
  }

  bool has_room(RunId id, const Finding& finding) {
    return state_->examples_in(id.device, finding.group) < options_.examples;
  }

  void finish(RunId id, const CaseFile& file, const Judgement& judgement,
              std::optional<Finding> finding = {}, const CaseFile& reduced = {}) {
    driver_files_.require_unchanged();
    FinishedRun run{id, judgement.verdict, judgement.portable, {}, std::move(finding)};
    if (judgement.verdict != Verdict::unsupported)
      run.statements = statement_features(file.test, shapers_[id.device].listed);
    locked([&] {
      const CampaignIdentity& identity = state_->identity();
      const bool is_first = run.finding && state_->examples_in(id.device, run.finding->group) == 0;
      if (run.finding && has_room(id, *run.finding)) {
        run.finding->example = {id.index, reduced.result->detail, example_name(identity, id),
                                case_text(reduced), case_text(file)};
      }
      state_->finish(run, time_spent());
      progress_.findings += run.finding.has_value();
      if (is_first) listener_.found(identity.devices[id.device], *run.finding);
    });
  }

  const CampaignOptions& options_;
  CampaignListener& listener_;
  std::vector<CaseSource> shapers_;  // by device
  DriverFiles driver_files_;
  Clock::time_point start_;
  bool alone_ = true;  // one case is in flight at a time

  std::mutex schedule_mutex_;  // over the next three; taken before the other
  std::uint64_t block_;        // the next to schedule
  std::uint64_t left_in_block_ = 0;
  std::optional<BlockSchedule> schedule_;

  std::mutex mutex_;  // over the listener and all below
  std::optional<CampaignState> state_;
  std::exception_ptr broken_;
  std::string wedge_;  // what a job said of a device that was wedged among several cases
  Progress progress_;
};

}  // namespace

Summary run_campaign(const CampaignOptions& options, CampaignListener& listener) {
  return Campaign(options, listener).run();
}

}  // namespace coopref
