#include "conformance/campaign/state.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include <sys/file.h>
#include <unistd.h>

#include "emulator/support/files.h"

namespace coopref {
namespace {

using Row = Database::Row;
using FeatureId = FeaturePairs::Id;

constexpr std::uint64_t application_id = 0x636f6f70;  // "coop"

// docs/reference/fuzzing.md explains the tables.
constexpr const char* schema = R"(
  CREATE TABLE campaign (key TEXT, seed INTEGER, milliseconds INTEGER);
  CREATE TABLE flags (place INTEGER PRIMARY KEY, word TEXT);
  CREATE TABLE shards (remainder INTEGER, count INTEGER,
                       PRIMARY KEY (remainder, count)) WITHOUT ROWID;
  CREATE TABLE devices (device INTEGER PRIMARY KEY, id TEXT, name TEXT, driver TEXT, profile TEXT);
  CREATE TABLE features (feature INTEGER PRIMARY KEY, name TEXT UNIQUE);
  CREATE TABLE pairs (device INTEGER, first TEXT, second TEXT, number INTEGER DEFAULT 0,
                      PRIMARY KEY (device, first, second)) WITHOUT ROWID;
  CREATE TABLE begun (number INTEGER, device INTEGER, boot TEXT,
                      PRIMARY KEY (number, device, boot)) WITHOUT ROWID;
  CREATE TABLE runs (number INTEGER, device INTEGER, verdict TEXT, portable INTEGER, features BLOB,
                     PRIMARY KEY (number, device)) WITHOUT ROWID;
  CREATE TABLE findings (number INTEGER, device INTEGER, grouping TEXT, known INTEGER,
                         PRIMARY KEY (number, device)) WITHOUT ROWID;
  CREATE TABLE examples (number INTEGER, device INTEGER, detail TEXT, file TEXT, reduced TEXT,
                         unreduced TEXT, PRIMARY KEY (number, device));)";

/// Makes the file if there is none. It appears whole, so a kill leaves nothing that cannot be read.
std::filesystem::path created(const std::filesystem::path& path, const CampaignIdentity& identity) {
  if (std::filesystem::exists(path)) return path;
  const std::string draft = path.string() + "-new";
  {
    Database database(draft, Database::Access::create);
    database.transaction([&] {
      if (database.number("SELECT count(*) FROM sqlite_schema") > 0) return;  // an earlier try's
      database.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                  application_id, CampaignState::format, schema));
      database.run("INSERT INTO campaign VALUES (?, ?, 0)", {identity.key, identity.seed});
      for (const std::string& word : identity.flags)
        database.run("INSERT INTO flags (word) VALUES (?)", {word});
      for (std::uint64_t i = 0; const auto& [id, name, driver, profile] : identity.devices) {
        database.run("INSERT INTO devices VALUES (?, ?, ?, ?, ?)",
                     {i++, format_as(id), name, driver, profile});
      }
    });
  }
  std::filesystem::rename(draft, path);
  return path;
}

template <class T>
T& checked(std::vector<T>& items, std::uint64_t index, const Database& database) {
  if (index < items.size()) return items[index];
  throw InvalidInput(fmt::format("{}: a row names what is not there", database.path().string()));
}

std::vector<FeatureId> ids_in(Database::Blob blob) {
  std::vector<FeatureId> ids(blob.size() / sizeof(FeatureId));
  if (!ids.empty()) std::memcpy(ids.data(), blob.data(), ids.size() * sizeof(FeatureId));
  return ids;
}

/// One that has a state's name counts whatever it holds, so that damage is not passed over.
bool is_state_file(const std::filesystem::directory_entry& entry) {
  const std::filesystem::path& path = entry.path();
  if (path.extension() != ".db" || is_hidden(path)) return false;
  if (path.filename().native().starts_with("campaign-")) return true;
  constexpr std::size_t place_of_application_id = 68;  // in SQLite's header
  std::string header(place_of_application_id + sizeof(std::uint32_t), '\0');
  if (std::error_code gone; entry.is_regular_file(gone))
    std::ifstream(path, std::ios::binary).read(header.data(), std::ssize(header));
  return header.ends_with("coop");
}

}  // namespace

CampaignState::CampaignState(const std::filesystem::path& path)
    : database_(path, Database::Access::read) {
  load();
}

CampaignState::CampaignState(const std::filesystem::path& path, const CampaignIdentity& identity)
    : lock_(lock(path)), database_(created(path, identity), Database::Access::write) {
  load();
  if (identity_.key != identity.key)
    throw InvalidInput(fmt::format("{}: it holds another campaign", path.string()));
  database_.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  if (std::exchange(format_, format) == 1) {
    database_.transaction([&] {
      database_.script(
          "ALTER TABLE pairs ADD COLUMN number INTEGER DEFAULT 0; PRAGMA user_version = 2");
    });
  }
  for (const std::string& name : feature_names()) feature_ids_.emplace(name, feature_ids_.size());
}

CampaignState::File CampaignState::lock(const std::filesystem::path& path) {
  std::filesystem::create_directories(path.parent_path());
  // On a file of its own, since closing a descriptor drops the locks that SQLite holds on that
  // file.
  const std::string name = path.string() + "-lock";
  File file(std::fopen(name.c_str(), "ae"), std::fclose);
  if (file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_file_error(name, errno);
  throw Error(fmt::format("{}: another process is writing this campaign", path.string()));
}

void CampaignState::load() {
  const std::string path = database_.path();
  if (database_.number("PRAGMA application_id") != application_id)
    throw InvalidInput(fmt::format("{}: it holds no campaign", path));
  format_ = database_.number("PRAGMA user_version");
  if (format_ < 1 || format_ > format) {
    throw InvalidInput(fmt::format(
        "{}: its format is {}, and this coopref reads {}; use a newer one", path, format_, format));
  }
  // SQLite reads what a copy has lost of its last page as zeros.
  database_.run("PRAGMA quick_check(1)", {}, [&](Row row) {
    if (row.text(0) != "ok") throw InvalidInput(fmt::format("{}: the file is damaged", path));
  });
  database_.run("SELECT key, seed FROM campaign", {},
                [&](Row row) { identity_ = {row.text(0), row.number(1)}; });
  // Merging makes a file's name of it.
  if (identity_.key.empty() || identity_.key.find_first_not_of("0123456789abcdef") != path.npos)
    throw InvalidInput(fmt::format("{}: {:?} is no campaign's key", path, identity_.key));
  database_.run("SELECT id, name, driver, profile FROM devices ORDER BY device", {}, [&](Row row) {
    identity_.devices.push_back(
        {parse_device_id(row.text(0)), row.text(1), row.text(2), row.text(3)});
  });
  database_.run("SELECT word FROM flags ORDER BY place", {},
                [&](Row row) { identity_.flags.push_back(row.text(0)); });
}

std::set<Shard> CampaignState::shards() {
  std::set<Shard> all;
  database_.run("SELECT remainder, count FROM shards", {},
                [&](Row row) { all.insert({row.number(0), row.number(1)}); });
  return all;
}

void CampaignState::add_shard(const Shard& shard) {
  database_.run("INSERT OR IGNORE INTO shards VALUES (?, ?)", {shard.remainder, shard.count});
}

bool CampaignState::is_finished(RunId run) {
  return database_.number("SELECT 1 FROM runs WHERE number = ? AND device = ?",
                          {run.index, run.device});
}

std::uint64_t CampaignState::finished_runs(std::uint64_t first, std::uint64_t end) {
  return database_.number("SELECT count(*) FROM runs WHERE number >= ? AND number < ?",
                          {first, end});
}

std::set<std::uint64_t> CampaignState::interrupted() {
  std::set<std::uint64_t> indices;
  database_.run("SELECT number FROM begun", {}, [&](Row row) { indices.insert(row.number(0)); });
  return indices;
}

Device::Seconds CampaignState::time_spent() {
  return std::chrono::milliseconds(database_.number("SELECT milliseconds FROM campaign"));
}

std::uint64_t CampaignState::begin(RunId run, const std::string& boot) {
  database_.run("INSERT OR IGNORE INTO begun VALUES (?, ?, ?)", {run.index, run.device, boot});
  return database_.number("SELECT count(*) - 1 FROM begun WHERE number = ? AND device = ?",
                          {run.index, run.device});
}

void CampaignState::withdraw(RunId run, const std::string& boot) {
  database_.run("DELETE FROM begun WHERE number = ? AND device = ? AND boot = ?",
                {run.index, run.device, boot});
}

void CampaignState::flush() const {
  // SQLite's own setting would make every other job wait for the disk too.
  const std::string log = database_.path().string() + "-wal";
  const File file(std::fopen(log.c_str(), "re"), std::fclose);
  if (!file || fdatasync(fileno(file.get())) != 0)
    throw Error(fmt::format("{}: {}", log, std::strerror(errno)));
}

void CampaignState::finish(const FinishedRun& run, Device::Seconds time_spent) {
  const auto [index, device] = run.id;
  const auto* example = run.finding && run.finding->example ? &*run.finding->example : nullptr;
  database_.transaction([&] {
    add_run(run.id, run.verdict, run.portable, united(run.statements));
    add_pairs(run.id, run.statements);
    if (run.finding) {
      database_.run("INSERT INTO findings VALUES (?, ?, ?, ?)",
                    {index, device, run.finding->group, std::uint64_t{run.finding->known}});
    }
    if (example) add_example(run.id, *example);
    database_.run("DELETE FROM begun WHERE number = ? AND device = ?", {index, device});
    database_.run("UPDATE campaign SET milliseconds = ?",
                  {static_cast<std::uint64_t>(1000 * time_spent.count())});
  });
  if (example) save_files(*example);
}

std::uint64_t CampaignState::examples_in(std::uint64_t device, const std::string& group) {
  return database_.number(
      "SELECT count(*) FROM examples CROSS JOIN findings USING (number, device) "
      "WHERE device = ? AND grouping = ?",
      {device, group});
}

std::vector<std::string> CampaignState::feature_names() {
  std::vector<std::string> names;
  database_.run("SELECT name FROM features ORDER BY feature", {},
                [&](Row row) { names.push_back(row.text(0)); });
  return names;
}

FeatureId CampaignState::feature_id(const std::string& name) {
  const auto [entry, is_new] = feature_ids_.try_emplace(name, feature_ids_.size());
  if (is_new)
    database_.run("INSERT INTO features VALUES (?, ?)", {std::uint64_t{entry->second}, name});
  return entry->second;
}

void CampaignState::add_pair(RunId id, const std::string& first, const std::string& second) {
  database_.run(
      "INSERT INTO pairs VALUES (?, ?, ?, ?) "
      "ON CONFLICT DO UPDATE SET number = excluded.number WHERE excluded.number < number",
      {id.device, first, second, id.index});
}

void CampaignState::add_pairs(RunId id, const std::vector<Features>& statements) {
  for (const Features& features : statements) {
    std::vector<std::pair<const std::string*, std::uint64_t>> earlier;
    for (const std::string& second : features) {
      const std::uint64_t second_id = feature_id(second);
      for (const auto& [first, first_id] : earlier) {
        const std::uint64_t key = id.device << 32 | first_id << 16 | second_id;
        std::uint64_t& lowest = written_pairs_.try_emplace(key, UINT64_MAX).first->second;
        if (id.index >= lowest) continue;
        add_pair(id, *first, second);
        lowest = id.index;
      }
      earlier.emplace_back(&second, second_id);
    }
  }
}

/// With the first run that had each. Format 1 did not keep that.
void CampaignState::for_each_pair(
    const std::function<void(RunId, const std::string&, const std::string&)>& visit) {
  database_.run(format_ == 1 ? "SELECT 0, device, first, second FROM pairs"
                             : "SELECT number, device, first, second FROM pairs",
                {},
                [&](Row row) { visit({row.number(0), row.number(1)}, row.text(2), row.text(3)); });
}

/// Returns whether it is new.
bool CampaignState::add_run(RunId id, Verdict verdict, bool portable, const Features& features) {
  std::vector<FeatureId> ids;
  for (const std::string& feature : features) ids.push_back(feature_id(feature));
  return database_.number("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?) RETURNING 1",
                          {id.index, id.device, name_of(verdict), std::uint64_t{portable},
                           std::as_bytes(std::span(ids))});
}

void CampaignState::add_example(RunId id, const Example& example) {
  database_.run(
      "INSERT OR IGNORE INTO examples VALUES (?, ?, ?, ?, ?, ?)",
      {id.index, id.device, example.detail, example.file_name, example.reduced, example.unreduced});
}

void CampaignState::save_files(const Example& example) const {
  const auto save = [&](const std::filesystem::path& folder, const std::string& text) {
    const std::filesystem::path path = folder / example.file_name;
    // A user may have added a note to it. An empty file is what a power cut leaves.
    if (std::filesystem::exists(path) && !std::filesystem::is_empty(path)) return;
    std::filesystem::create_directories(folder);
    write_file(path, text);
  };
  save(database_.path().parent_path() / "unreduced", example.unreduced);
  save(database_.path().parent_path(), example.reduced);
}

void CampaignState::for_each_example(
    const std::function<void(RunId, const std::string&, Example)>& visit) {
  database_.run(
      "SELECT number, device, grouping, detail, file, reduced, unreduced "
      "FROM examples CROSS JOIN findings USING (number, device) ORDER BY number",
      {}, [&](Row row) {
        const std::filesystem::path name = row.text(4);
        if (name != name.filename() || name.extension() != ".json" ||
            name.native().find('\0') != std::string::npos) {
          throw InvalidInput(fmt::format("{}: {:?} is no name for a finding's file",
                                         database_.path().string(), name.string()));
        }
        visit({row.number(0), row.number(1)}, row.text(2),
              {row.number(0), row.text(3), name, row.text(5), row.text(6)});
      });
}

void CampaignState::restore_files() {
  for_each_example([&](RunId, const std::string&, const Example& example) { save_files(example); });
}

void CampaignState::add_runs_of(CampaignState& other) {
  Database& from = other.database_;
  std::vector<std::string> names = other.feature_names();
  from.run(
      "SELECT number, device, verdict, portable, features, grouping, known "
      "FROM runs LEFT JOIN findings USING (number, device)",
      {}, [&](Row row) {
        const RunId id{row.number(0), row.number(1)};
        const auto verdict = parse_name<Verdict>(row.text(2));
        Features features;
        for (const FeatureId feature : ids_in(row.blob(4)))
          features.insert(checked(names, feature, from));
        if (!add_run(id, verdict, row.number(3), features) || row.blob(5).empty()) return;
        database_.run("INSERT INTO findings VALUES (?, ?, ?, ?)",
                      {id.index, id.device, row.text(5), row.number(6)});
      });
  other.for_each_pair(std::bind_front(&CampaignState::add_pair, this));
}

void CampaignState::absorb(const std::vector<std::filesystem::path>& parts, std::uint64_t cap) {
  // By device and group, and then by index.
  std::map<std::pair<std::uint64_t, std::string>, std::map<std::uint64_t, Example>> offered;
  database_.transaction([&] {
    for (const auto& path : parts) {
      if (std::filesystem::equivalent(path, database_.path())) continue;
      CampaignState part(path);
      // Its campaign may be running; a transaction holds its rows still.
      part.database_.transaction([&] {
        for (const Shard& shard : part.shards()) add_shard(shard);
        add_runs_of(part);
        part.for_each_example([&](RunId id, const std::string& group, Example example) {
          offered[{id.device, group}].emplace(id.index, std::move(example));
        });
      });
    }
    for (const auto& [group, examples] : offered) {
      for (const auto& [index, example] : examples) {
        if (examples_in(group.first, group.second) < cap)
          add_example({index, group.first}, example);
      }
    }
  });
}

Summary CampaignState::summary(std::uint64_t end) {
  Summary summary{database_.path(), identity_.seed};
  summary.flags = identity_.flags;
  for (const TestedDevice& device : identity_.devices) summary.tallies.push_back({device});
  const auto tally = [&](std::uint64_t device) -> Tally& {
    return checked(summary.tallies, device, database_);
  };
  database_.transaction([&] {
    summary.shards = shards();
    summary.cases =
        database_.number("SELECT count(DISTINCT number) FROM runs WHERE number < ?", {end});
    summary.end = database_.number("SELECT max(number) + 1 FROM runs WHERE number < ?", {end});
    std::vector<std::string> names = feature_names();
    database_.run("SELECT device, verdict, portable, features FROM runs WHERE number < ?", {end},
                  [&](Row row) {
                    Tally& own = tally(row.number(0));
                    ++own.verdicts[static_cast<int>(parse_name<Verdict>(row.text(1)))];
                    own.profile_cases += row.number(2) == 0;
                    for (const FeatureId id : ids_in(row.blob(3)))
                      ++own.features[checked(names, id, database_)];
                  });
    for_each_pair([&](RunId id, const std::string& first, const std::string& second) {
      if (id.index < end) tally(id.device).pairs.emplace(first, second);
    });
    // Of the verdicts that a known finding covers, "violation" sorts last.
    database_.run(
        "SELECT device, grouping, max(verdict), known, count(*) "
        "FROM findings CROSS JOIN runs USING (number, device) WHERE number < ? "
        "GROUP BY device, grouping ORDER BY grouping",
        {end}, [&](Row row) {
          tally(row.number(0))
              .groups.push_back({row.text(1), parse_name<Verdict>(row.text(2)), row.number(3) != 0,
                                 row.number(4)});
        });
    for_each_example([&](RunId id, const std::string& name, Example example) {
      std::vector<Group>& groups = tally(id.device).groups;
      const auto group = std::ranges::find(groups, name, &Group::name);
      if (id.index < end && group != groups.end()) group->examples.push_back(std::move(example));
    });
  });
  return summary;
}

std::vector<std::filesystem::path> state_paths(const std::vector<std::string>& names) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : names) {
    std::set<std::filesystem::path> found;
    if (std::filesystem::is_regular_file(name)) found.insert(name);
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(name, no_folder)) {
      if (is_state_file(entry)) found.insert(entry.path());
    }
    if (found.empty()) {
      throw InvalidInput(
          fmt::format("{}: {}", name,
                      no_folder ? no_folder.message() : "the folder holds no campaign's .db file"));
    }
    paths.insert(paths.end(), found.begin(), found.end());
  }
  return paths;
}

}  // namespace coopref
