#include "cli/campaign_output.h"

#include <nlohmann/json.hpp>

#include "cli/batch.h"
#include "conformance/campaign/state.h"
#include "conformance/case_file.h"
#include "emulator/support/json.h"

namespace coopref::cli {
namespace {

std::string_view how(const std::string& feature, const Tally& tally) {
  return is_lowered(feature, tally.device.id.api) ? "lowered" : "native";
}

Json verdicts_json(const VerdictCounts& counts) {
  Json json;
  for (const Verdict verdict : all_of<Verdict>())
    json[name_of(verdict)] = counts[static_cast<int>(verdict)];
  return json;
}

Json tally_json(const Tally& tally, std::uint64_t seed) {
  Json groups = Json::array(), features = Json::object();
  for (const Group& group : tally.groups) {
    groups.push_back({{"group", group.name},
                      {"verdict", name_of(group.verdict)},
                      {"known", group.known},
                      {"cases", group.count}});
  }
  for (const auto& [feature, cases] : tally.features)
    features[feature] = {{"cases", cases}, {"support", how(feature, tally)}};
  const auto& [id, name, driver, profile] = tally.device;
  return {{"device", format_as(id)},
          {"name", name},
          {"driver", driver},
          {"profile", profile.empty() ? Json() : Json(profile)},
          {"seed", seed},
          {"verdicts", verdicts_json(tally.verdicts)},
          {"groups", groups},
          {"profile_cases", tally.profile_cases},
          {"coverage", features},
          {"feature_pairs", tally.pairs}};
}

void print_json(const std::vector<Summary>& campaigns, const SummaryStyle& style) {
  std::uint64_t cases = 0;
  VerdictCounts verdicts{};
  Json findings = Json::array(), devices = Json::array(), states = Json::array();
  for (const Summary& campaign : campaigns) {
    cases += campaign.cases;
    states.push_back(campaign.state.string());
    for (const Tally& tally : campaign.tallies) {
      for (std::size_t i = 0; i < verdicts.size(); ++i) verdicts[i] += tally.verdicts[i];
      devices.push_back(tally_json(tally, campaign.seed));
      for (const Group& group : tally.groups) {
        for (const Example& example : group.examples) {
          const std::filesystem::path path = campaign.state.parent_path() / example.file_name;
          findings.push_back(
              {{"device", format_as(tally.device.id)},
               {"index", example.index},
               {"verdict", name_of(group.verdict)},
               {"group", group.name},
               {"known", group.known},
               {"detail", example.detail},
               {"case", path.string()},
               {"replay", replay_command(path, tally.device.id, campaign.flags, style.strict)}});
        }
      }
    }
  }
  fmt::print("{}", pretty_json({{"cases", cases},
                                {"verdicts", verdicts_json(verdicts)},
                                {"findings", findings},
                                {"devices", devices},
                                {"states", states}}));
}

void print_tally(const Tally& tally, const std::filesystem::path& folder, bool with_coverage) {
  std::vector<std::string> counts;
  for (const Verdict verdict : all_of<Verdict>()) {
    if (verdict == Verdict::pass || tally.count(verdict) > 0)
      counts.push_back(fmt::format("{} {}", tally.count(verdict), verdict));
  }
  fmt::print("{}: {}\n", tally.device.id, fmt::join(counts, ", "));
  for (const Group& group : tally.groups) {
    fmt::print("  {:6}  {}\n", group.count, group.name);
    if (!group.known && !group.examples.empty())
      fmt::print("          {}\n", (folder / group.examples.front().file_name).string());
  }
  fmt::print("  {} portable and {} profile cases covered {} features and {} pairs of them\n",
             tally.ran() - tally.profile_cases, tally.profile_cases, tally.features.size(),
             tally.pairs.size());
  for (const auto& [feature, cases] : tally.features) {
    if (with_coverage) fmt::print("  {:8}  {:7}  {}\n", cases, how(feature, tally), feature);
  }
}

}  // namespace

ReadableStates readable_states(const std::vector<std::string>& names) {
  ReadableStates states;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const InvalidInput&) {
      states.error = print_error();
    }
  };
  for (const std::string& name : names) {
    attempt([&] {
      for (const auto& path : state_paths({name})) {
        attempt([&] {
          CampaignState(path).summary();
          states.paths.push_back(path);
        });
      }
    });
  }
  return states;
}

void print_summaries(const std::vector<Summary>& campaigns, const SummaryStyle& style) {
  if (style.json) return print_json(campaigns, style);
  for (const Summary& campaign : campaigns) {
    if (campaigns.size() > 1) fmt::print("{}, seed {}\n", campaign.state.string(), campaign.seed);
    for (const Tally& tally : campaign.tallies)
      print_tally(tally, campaign.state.parent_path(), style.coverage);
  }
}

}  // namespace coopref::cli
