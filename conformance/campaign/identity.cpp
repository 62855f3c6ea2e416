#include "conformance/campaign/identity.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/digest.h"
#include "device_runners/library.h"
#include "device_runners/slang/compiler.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/support/files.h"

namespace coopref {

CampaignIdentity identify(const CampaignOptions& options, std::span<const Target> targets,
                          std::span<const CaseSource> shapers) {
  CampaignIdentity identity{.seed = options.seed, .flags = options.flags};
  Json facts = {generator_version, options.seed, options.input_sets, options.worker_flags};
  if (options.tools.language == Language::slang) facts.push_back(digest(read_file(find_slang())));
  if (options.tools.optimize) {
    for (const std::string& file : libraries_with("spvOptimizerRun"))
      facts.push_back(digest(read_file(file)));
  }
  const std::vector<std::string> built_in = builtin_profile_names();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const DeviceInfo& info = targets[i].info();
    const std::string profile = targets[i].profile_name();
    identity.devices.push_back({info.id, info.name, info.driver, profile});
    // A user's profile counts by its contents, not its path, which an emulated device's name holds.
    const bool is_file = !profile.empty() && std::ranges::count(built_in, profile) == 0;
    facts.push_back({name_of(info.id.api), is_emulated(info.id.api) ? "" : info.name, info.driver,
                     is_file ? Json(digest(read_file(profile))) : Json(profile),
                     to_json(info.capabilities)});
    if (!info.build.empty()) facts.push_back(info.build);
    for (const std::string& file : info.files) facts.push_back(digest(read_file(file)));
    // One machine's second GPU is tested anew, but a shard may resume on whichever is free.
    if (options.shard.count == 1 && info.id.index != 0) facts.push_back(info.id.index);
    for (const KnownFinding& known : shapers[i].known)
      facts.push_back(
          {known.name, name_of(known.result.verdict), known.result.signature, known.length});
  }
  const Bytes bytes = Json::to_cbor(facts);
  identity.key = fmt::format(
      "{:08x}", digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()}) >> 32);
  return identity;
}

DriverFiles::DriverFiles(std::span<const Target> targets) {
  for (const Target& target : targets) {
    for (const std::string& file : target.info().files)
      written_[file] = std::filesystem::last_write_time(file);
  }
}

void DriverFiles::require_unchanged() const {
  for (const auto& [file, time] : written_) {
    std::error_code gone;
    if (std::filesystem::last_write_time(file, gone) != time)
      throw MachineFailure(fmt::format("{}: it has changed while the campaign ran", file));
  }
}

std::string state_name(const CampaignIdentity& identity, const Shard& shard) {
  const std::string part =
      shard.count == 1 ? "" : fmt::format("-{}of{}", shard.remainder + 1, shard.count);
  return fmt::format("campaign-{}{}.db", identity.key, part);
}

std::string example_name(const CampaignIdentity& identity, RunId run) {
  const DeviceId id = identity.devices[run.device].id;
  return fmt::format("{}-{}{}-{}.json", identity.key, id.api, id.index, run.index);
}

}  // namespace coopref
