// A campaign's record in SQLite: all that it takes to resume, to merge and to report.
#pragma once

#include <unordered_map>

#include "conformance/campaign/database.h"
#include "conformance/campaign/feature_pairs.h"
#include "conformance/campaign/summary.h"

namespace coopref {

/// What makes two runs parts of one campaign.
struct CampaignIdentity {
  std::string key;  // a digest of all that its cases and verdicts depend on
  std::uint64_t seed;
  std::vector<TestedDevice> devices;
  std::vector<std::string> flags;  // as in Summary
};

/// One case on one device.
struct RunId {
  std::uint64_t index, device;
};

struct Finding {
  std::string group;
  bool known = false;
  std::optional<Example> example;
};

struct FinishedRun {
  RunId id;
  Verdict verdict;
  bool portable;
  std::vector<Features> statements;
  std::optional<Finding> finding;
};

/// Not for two threads at once. After an error it must not be used again.
class CampaignState {
 public:
  static constexpr std::uint64_t format = 2;

  /// Opens a file to read it, even while its campaign runs.
  explicit CampaignState(const std::filesystem::path& path);
  /// Opens or creates a file as its only writer, and brings it to the present format. Each change
  /// survives the process.
  CampaignState(const std::filesystem::path& path, const CampaignIdentity& identity);

  const CampaignIdentity& identity() const { return identity_; }

  bool is_finished(RunId run);
  /// The finished runs of the indices from `first` up to `end`.
  std::uint64_t finished_runs(std::uint64_t first, std::uint64_t end);
  /// The indices that were begun and not finished.
  std::set<std::uint64_t> interrupted();
  Device::Seconds time_spent();

  void add_shard(const Shard& shard);
  /// Notes a run before it is sent. Returns how many earlier boots of a machine ended during it.
  std::uint64_t begin(RunId run, const std::string& boot);
  /// Takes that note back, for a run that has ended in an error with the machine still up.
  void withdraw(RunId run, const std::string& boot);
  /// Makes the changes so far survive the machine too. Any thread may call this at any time.
  void flush() const;
  /// Counts a run, and saves its example's files.
  void finish(const FinishedRun& run, Device::Seconds time_spent);
  std::uint64_t examples_in(std::uint64_t device, const std::string& group);

  /// Adds the runs of other parts of the campaign, apart from those that are here already. Groups
  /// are filled up to `cap` with the examples of lowest index.
  void absorb(const std::vector<std::filesystem::path>& parts, std::uint64_t cap);
  /// Saves the files of each example that has none.
  void restore_files();

  /// Of the indices below `end`.
  Summary summary(std::uint64_t end = INT64_MAX);

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  static File lock(const std::filesystem::path& path);
  void load();
  std::set<Shard> shards();
  std::vector<std::string> feature_names();
  FeaturePairs::Id feature_id(const std::string& name);
  void add_pair(RunId id, const std::string& first, const std::string& second);
  void add_pairs(RunId id, const std::vector<Features>& statements);
  void for_each_pair(
      const std::function<void(RunId, const std::string&, const std::string&)>& visit);
  bool add_run(RunId id, Verdict verdict, bool portable, const Features& features);
  void add_runs_of(CampaignState& other);
  void add_example(RunId id, const Example& example);
  void save_files(const Example& example) const;
  void for_each_example(const std::function<void(RunId, const std::string& group, Example)>& visit);

  File lock_{nullptr, nullptr};
  Database database_;
  CampaignIdentity identity_;
  std::map<std::string, FeaturePairs::Id> feature_ids_;
  std::uint64_t format_ = format;  // of the file
  // The lowest index written for each device and pair. It only spares the database.
  std::unordered_map<std::uint64_t, std::uint64_t> written_pairs_;
};

/// The state files that are named, or lie in a named folder, where other programs' .db files are
/// passed over. Throws for a name that gives none.
std::vector<std::filesystem::path> state_paths(const std::vector<std::string>& names);

}  // namespace coopref
