#include "conformance/report/report.h"

#include <algorithm>
#include <ranges>

#include "conformance/markup.h"
#include "conformance/report/heat_map.h"
#include "conformance/toolchains.h"
#include "conformance/usable_forms.h"
#include "emulator/program/listing.h"

namespace coopref {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>coopref report</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin: 2.5rem 0 0; padding-top: 1rem; border-top: 2px solid #8886; }
h4 { margin: 2rem 0 .3rem; }
table { border-collapse: collapse; margin: .8rem 0; }
th, td { padding: .25rem .8rem .25rem 0; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; }
th { white-space: nowrap; }
.count { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.bad { color: #d33; font-weight: 600; }
.quiet, figcaption { opacity: .7; font-size: .9em; }
.hint { border-left: 4px solid #e9a400; padding-left: .6rem; margin: .3rem 0; }
.feature { display: inline-block; margin-right: 1rem; }
.maps { display: flex; flex-wrap: wrap; gap: 1.5rem; }
figure { margin: 0; }
pre { background: #8882; padding: .8rem; overflow-x: auto; font-size: 13px; }
.detail { white-space: pre-wrap; }
summary { cursor: pointer; }
</style>
<h1>coopref report</h1>
)";

class Page {
 public:
  explicit Page(const std::vector<std::filesystem::path>& folders) : folders_(folders) {}

  std::string html{head};

  void add_device(const Summary& campaign, const Tally& tally) {
    const auto& [id, name, driver, profile] = tally.device;
    add("<h2>{}</h2>", escaped(name));
    add(R"(<p class="quiet">{}, {}, {}. Seed {}, in {}.</p>)", id, escaped(driver),
        profile.empty() ? "no profile" : "profile " + escaped(profile), campaign.seed,
        escaped(campaign.state.filename().string()));
    add_verdicts(tally);

    std::vector<const Group*> groups;
    groups.reserve(tally.groups.size());
    for (const Group& group : tally.groups) groups.push_back(&group);
    std::ranges::stable_sort(
        groups, {}, [](const Group* group) { return std::pair(group->known, ~group->count); });
    add("<h3>Findings</h3>");
    add("{}", groups.empty() ? "<p>None.</p>" : R"(<table><tr><th class="count">Cases<th>Group)");
    for (std::size_t i = anchors_; const Group* group : groups)
      add(R"(<tr><td class="count">{}<td><a href="#group{}">{}</a>)", group->count, i++,
          escaped(group->name));
    if (!groups.empty()) add("</table>");
    for (const Group* group : groups) add_group(campaign, tally.device.id, *group);
    add_coverage(tally);
    add_unreached(tally);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    html += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  void add_verdicts(const Tally& tally) {
    add("<table><tr>");
    for (const Verdict verdict : all_of<Verdict>()) add(R"(<th class="count">{})", verdict);
    add("<tr>");
    for (const Verdict verdict : all_of<Verdict>()) {
      const bool bad = fails(verdict, false) && tally.count(verdict) > 0;
      add(R"(<td class="count{}">{})", bad ? " bad" : "", tally.count(verdict));
    }
    add("</table>");
  }

  std::filesystem::path file_of(const Summary& campaign, const Example& example) const {
    for (const std::filesystem::path& folder : folders_) {
      if (std::error_code absent; std::filesystem::exists(folder / example.file_name, absent))
        return folder / example.file_name;
    }
    return (folders_.empty() ? campaign.state.parent_path() : folders_[0]) / example.file_name;
  }

  void add_group(const Summary& campaign, const DeviceId& device, const Group& group) {
    add(R"(<h4 id="group{}">{}</h4>)", anchors_++, escaped(group.name));
    for (const Example& example : group.examples) {
      const bool open = &example == &group.examples.front() && !group.known;
      add("<details{}><summary>Case {}, <code>{}</code></summary>", open ? " open" : "",
          example.index, escaped(example.file_name));
      add(R"(<p class="detail">{}</p>)", escaped(example.detail));
      add("<pre>{}</pre>",
          escaped(replay_command(file_of(campaign, example), device, campaign.flags,
                                 group.verdict == Verdict::deviation)));
      try_to_add("case",
                 [&] { add_case(parse_case(example.reduced, example.file_name), device.api); });
      add("</details>");
    }
  }

  /// A part that cannot be made, as when a profile's file has moved, must not cost the page.
  template <class Action>
  void try_to_add(std::string_view part, const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      add("<p>There is no {}: {}</p>", part, escaped(error.what()));
    }
  }

  void add_folded(std::string_view title, const std::string& text) {
    add("<details><summary>{}</summary><pre>{}</pre></details>", title, escaped(text));
  }

  void add_case(const CaseFile& file, Api api) {
    try_to_add("heat map", [&] {
      const auto difference = find_difference(file);
      if (!difference) return;
      for (const std::string& hint : difference->hints)
        add(R"(<p class="hint">Hint: {}.</p>)", escaped(hint));
      html += heat_maps(*difference);
    });
    add("<pre>{}</pre>", escaped(listing(file.test)));
    try_to_add("shader", [&] {
      add_folded(takes_cuda(api) ? "Kernel" : "Shader",
                 own_source(file, api == Api::emulator ? Api::vulkan : api));
    });
    if (file.result && !file.result->backtrace.empty())
      add_folded("Backtrace", fmt::to_string(fmt::join(file.result->backtrace, "\n")));
  }

  /// A row for each kind of feature. `remark` gives what follows one's name.
  template <class Names, class Remark>
  void add_features(const Names& features, const Remark& remark) {
    add("<table>");
    std::string last;
    for (const std::string& feature : features) {
      const std::size_t colon = feature.find(':');
      if (const std::string kind = feature.substr(0, colon); kind != std::exchange(last, kind))
        add("<tr><th>{}<td>", escaped(kind));
      add(R"(<span class="feature">{}{}</span>)", escaped(feature.substr(colon + 1)),
          remark(feature));
    }
    add("</table>");
  }

  void add_coverage(const Tally& tally) {
    add("<h3>Coverage</h3>");
    add("<p>{} portable and {} profile cases had {} features, and {} pairs of them met in one "
        "statement. "
        "The numbers count cases; * marks what generated code stands in for.</p>",
        tally.ran() - tally.profile_cases, tally.profile_cases, tally.features.size(),
        tally.pairs.size());
    add_features(tally.features | std::views::keys, [&](const std::string& feature) {
      return fmt::format(R"({} <span class="quiet">{}</span>)",
                         is_lowered(feature, tally.device.id.api) ? "*" : "",
                         tally.features.at(feature));
    });
  }

  void add_unreached(const Tally& tally) {
    add("<h3>Not reached</h3>");
    Capabilities listed;
    try_to_add("list of types, paths and tiles", [&] {
      if (tally.device.profile.empty()) throw Error("the device has no profile");
      listed = usable_part(load_profile(tally.device.profile).capabilities);
    });
    Features unreached = possible_features(listed);
    const auto reached = tally.features | std::views::keys;
    unreached.merge(toolchain_features(choice_behind({reached.begin(), reached.end()})));
    std::erase_if(unreached, [&](const auto& feature) { return tally.features.contains(feature); });
    if (unreached.empty()) return add("<p>Every feature was reached.</p>");
    add("<p>No case that ran had these {} features, so this campaign says nothing about them. "
        "Either "
        "the device lacks them, or more cases would reach them.</p>",
        unreached.size());
    add_features(unreached, [](const std::string&) { return ""; });
  }

  const std::vector<std::filesystem::path>& folders_;
  std::size_t anchors_ = 0;
};

}  // namespace

std::string html_report(const std::vector<Summary>& campaigns,
                        const std::vector<std::filesystem::path>& folders) {
  Page page(folders);
  for (const Summary& campaign : campaigns) {
    for (const Tally& tally : campaign.tallies) page.add_device(campaign, tally);
  }
  return std::move(page.html) + "</html>\n";
}

}  // namespace coopref
