#include "conformance/campaign.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <thread>

#include "conformance/generator/generator.h"

namespace coopref {
namespace {

using Clock = std::chrono::steady_clock;

class Campaign {
 public:
  Campaign(const CampaignOptions& options, CampaignListener& listener)
      : options_(options), listener_(listener) {}

  CampaignReport run() && {
    std::vector<Target> first = open_targets();
    for (const Target& target : first) {
      listener_.opened(target);
      generators_.emplace_back(target.info().capabilities, target.profile());
      report_.tallies.push_back({target.info(), target.profile() ? target.profile()->name : ""});
    }
    start_ = Clock::now();
    {
      std::vector<std::jthread> others;
      for (std::uint64_t job = 1; job < std::min<std::uint64_t>(options_.jobs, options_.count);
           ++job) {
        others.emplace_back([this] { guarded([&] { work(open_targets()); }); });
      }
      guarded([&] { work(std::move(first)); });
    }
    if (failure_) std::rethrow_exception(failure_);
    std::ranges::sort(report_.findings, {}, [](const Finding& finding) {
      return std::pair(finding.index, finding.target);
    });
    return std::move(report_);
  }

 private:
  std::vector<Target> open_targets() const {
    return {options_.targets.begin(), options_.targets.end()};
  }

  /// A job's error stops the others, and is the campaign's.
  void guarded(const std::function<void()>& job) {
    try {
      job();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      stopping_ = true;
    }
  }

  void work(std::vector<Target> targets) {
    while (!stopping_ && (!options_.time || Clock::now() - start_ < *options_.time)) {
      const std::uint64_t index = next_++;
      if (index >= options_.count) return;
      const std::size_t shaper = index % targets.size();
      const CaseFile file{generators_[shaper].generate(options_.seed, index),
                          fmt::format("generator {}, seed {}, index {}, for {}", generator_version,
                                      options_.seed, index, targets[shaper].info().name)};
      for (std::size_t i = 0; i < targets.size(); ++i) try_case(targets[i], i, index, file);
      const std::scoped_lock lock(mutex_);
      ++report_.cases;
      listener_.progressed(report_);
    }
  }

  void try_case(Target& target, std::size_t which, std::uint64_t index, CaseFile file) {
    Judgement judgement;
    try {
      judgement = target.judge(file.test);
    } catch (const UndefinedBehavior& breach) {
      throw Error(
          fmt::format("coopref made an undefined case ({}): {}", file.origin, breach.what()));
    }
    const bool ran = judgement.verdict != Verdict::unsupported;
    const auto features = statement_features(file.test, target.info().capabilities);
    {
      const std::scoped_lock lock(mutex_);
      Tally& tally = report_.tallies[which];
      ++tally.verdicts[static_cast<int>(judgement.verdict)];
      tally.profile_cases += ran && !judgement.portable;
      if (ran) tally.coverage.add(features);
    }
    const DeviceId id = target.info().id;
    const std::string name = fmt::format("{}{}-{}-{}.json", id.api, id.index, options_.seed, index);
    const auto save = [&](const std::filesystem::path& folder) {
      file.result = target.record(file.test, judgement);
      std::filesystem::create_directories(folder);
      save_case(folder / name, file);
    };
    if (ran && options_.record) save(*options_.record);
    if (!is_finding(judgement.verdict)) return;

    // The case as it was comes first: reducing takes long, and may be cut short.
    save(options_.out / "unreduced");
    std::tie(file.test, judgement) =
        target.reduce(file.test, judgement, options_.reduce_time, options_.known);
    file.origin += ", reduced";
    save(options_.out);
    const bool known = std::ranges::any_of(options_.known, [&](const CaseFile& other) {
      return is_same_finding(*file.result, *other.result);
    });
    const std::scoped_lock lock(mutex_);
    report_.findings.push_back(
        {which, index, judgement.verdict, judgement.detail, options_.out / name, known});
    listener_.found(report_.findings.back());
  }

  const CampaignOptions& options_;
  CampaignListener& listener_;
  std::vector<Generator> generators_;  // by target
  Clock::time_point start_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;  // over the listener and all below
  CampaignReport report_;
  std::exception_ptr failure_;
};

}  // namespace

std::uint64_t Tally::ran() const {
  return std::reduce(verdicts.begin(), verdicts.end()) - count(Verdict::unsupported);
}

CampaignReport run_campaign(const CampaignOptions& options, CampaignListener& listener) {
  return Campaign(options, listener).run();
}

}  // namespace coopref
