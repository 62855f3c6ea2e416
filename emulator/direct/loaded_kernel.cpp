#include "emulator/direct/loaded_kernel.h"

#include <algorithm>

#include "emulator/direct/ptx_names.h"

namespace coopref::ptx {
namespace {

/// A C++ kernel may be named as it was written, if no other has that name.
std::string choose_entry(const Module& module, const std::string& name) {
  std::vector<std::string> all, matching;
  for (const Entry& entry : module.entries()) {
    all.push_back(entry.name);
    if (entry.name == name) return name;
    if (name.empty() || plain_name(entry.name) == name) matching.push_back(entry.name);
  }
  if (matching.size() == 1) return matching.front();
  throw InvalidInput(
      all.empty() ? "the module has no kernel"
                  : fmt::format("give one of these as the entry point: {}", fmt::join(all, ", ")));
}

}  // namespace

LoadedKernel::LoadedKernel(const Module& module, Profile profile, const Dispatch& settings,
                           const Addresses& given, bool fuses)
    : profile_(std::move(profile)),
      kernel_(module, choose_entry(module, settings.entry_point), profile_,
              {.checks = settings.checks,
               .fuses = fuses,
               .global_addresses = make_variables(module, given)}),
      request_{.keep_going = settings.keep_going,
               .max_steps = settings.max_steps,
               .threads = settings.threads} {
  for (const std::string& text : settings.allowed) allow(text);
}

/// RULE or RULE@FILE:LINE, where FILE may be only the end of a path.
void LoadedKernel::allow(const std::string& text) {
  const std::size_t at = text.find('@');
  const Rule rule = parse_allowed_rule(text.substr(0, at));
  if (at == text.npos) {
    request_.allowed.insert(rule);
    return;
  }
  const std::string end = '/' + text.substr(at + 1);
  for (simt::Site site = 0; site < kernel_.sites(); ++site) {
    const auto [outer, inner] = kernel_.place(site);
    if (('/' + outer).ends_with(end) || (!inner.empty() && ('/' + inner).ends_with(end)))
      request_.allowed_at.emplace(rule, site);
  }
}

std::vector<std::uint64_t> LoadedKernel::make_variables(const Module& module,
                                                        const Addresses& given) {
  // Where neither the host nor the CUDA driver has memory.
  constexpr std::uint64_t first = 0x1800'0000'0000, largest = std::uint64_t{1} << 32;
  const std::vector<Global>& globals = module.globals();
  std::vector<std::uint64_t> addresses;
  for (const Global& global : globals) {
    if (global.size > largest) throw Unsupported(global.name + " is larger than 4 GiB");
    addresses.push_back(given.contains(global.name) ? given.at(global.name)
                                                    : first + 2 * largest * addresses.size());
  }
  for (std::size_t i = 0; i < globals.size(); ++i) {
    if (given.contains(globals[i].name)) continue;
    Bytes bytes(globals[i].size);
    module.initialize(i, addresses, bytes);
    variables_.emplace(addresses[i], Memory(globals[i].name, std::move(bytes)));
  }
  return addresses;
}

DispatchResult LoadedKernel::launch(KernelLaunch launch) {
  for (auto& [address, memory] : variables_) launch.allocations.push_back({address, &memory});
  launch.request = request_;
  const simt::Findings findings = kernel_.launch(launch);

  DispatchResult result;
  std::set<std::pair<Rule, Place>> told;  // one line of source may be unrolled many times
  for (const simt::Report& report : findings.reports) {
    if (told.emplace(report.rule, kernel_.place(report.site)).second)
      (warns(report.rule) ? result.warnings : result.errors).push_back(report.message);
  }
  if (findings.fatal) result.errors.emplace_back(findings.fatal->what());
  for (const auto& [site, caveat] : findings.caveats)
    result.inexact.push_back(fmt::format("{}: {}", kernel_.describe(site), name_of(caveat)));
  return result;
}

}  // namespace coopref::ptx
