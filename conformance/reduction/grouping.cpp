#include "conformance/reduction/grouping.h"

#include <algorithm>

namespace coopref {
namespace {

// A feature that survived reduction is needed only if the shrinker could have taken it out. It
// cannot take out a type, a use, a rank or a tile, so those name no group.
constexpr auto of_the_case =
    name_list("scope:workgroup", "launch:several-workgroups", "shape:specialized", "shape:flexible",
              "home:", "spelling:", "storage:shared", "ptxas:", "language:", "pass:");
constexpr auto of_a_statement =
    name_list("order:column-major", "mul-add:", "convert:saturating",
              "arithmetic:", "clamp:", "layout:block-size", "layout:stride", "view:permuted",
              "view:clip", "view:stride", "decoder:", "barrier:", "via:");
// These it often cannot take out without changing the values, so they count only for want of
// others.
constexpr auto of_addresses = name_list("stride:zero", "entry:", "layout:slice-smaller");
// These are there to feed and to show the others, unless they have such a feature.
constexpr auto plumbing = name_list("op:load", "op:store", "op:load-vector");
// A shared array cannot be filled or shown without these.
constexpr auto of_staging = name_list("op:barrier", "op:invocations", "op:loop", "op:set-entry");
// Their features count in the access that uses them.
constexpr auto set_up = name_list("op:set-layout", "op:set-view");

bool is_among(const std::string& feature, std::span<const std::string_view> starts) {
  return feature != "clamp:undefined" &&
         std::ranges::any_of(starts, [&](auto start) { return feature.starts_with(start); });
}

/// Features that a fault is unlikely to tell apart share a word.
std::string word_for(const std::string& feature, const Features& statement) {
  if (feature.starts_with("entry:")) return "entry:other";
  // A store drops what lies outside, whatever the mode.
  return feature.starts_with("clamp:") && statement.contains("op:store-tensor") ? "clamp:any"
                                                                                : feature;
}

}  // namespace

std::string failure_kind(const Judgement& judgement) {
  return is_crash_or_timeout(judgement.verdict)
             ? fmt::format("{} in {}", judgement.verdict, judgement.phase)
             : fmt::to_string(judgement.verdict);
}

std::optional<std::string> group_by_site(const Judgement& judgement) {
  if (judgement.site.empty()) return std::nullopt;
  return fmt::format("{}: {}{}", failure_kind(judgement), judgement.backtrace.empty() ? "" : "at ",
                     judgement.site);
}

std::string needs_of(const Case& reduced, const Features& original, const Capabilities& listed) {
  std::set<std::string> statements, circumstances;
  const std::vector<Features> all = statement_features(reduced, listed);
  const bool staged = united(all).contains("storage:shared");
  for (const Features& features : all) {
    std::string operation;
    Features details, corners;
    for (const std::string& feature : features) {
      if (feature.starts_with("op:")) operation = feature;
      if (!original.contains(feature)) continue;  // the shrinker's own doing
      if (is_among(feature, of_the_case)) circumstances.insert(feature);
      if (is_among(feature, of_a_statement)) details.insert(word_for(feature, features));
      if (is_among(feature, of_addresses) && !staged) corners.insert(word_for(feature, features));
    }
    if (details.empty()) details = corners;
    if (is_among(operation, set_up) || (staged && is_among(operation, of_staging))) continue;
    const std::string name = operation.substr(3);
    if (!details.empty()) {
      statements.insert(fmt::format("{} ({})", name, fmt::join(details, ", ")));
    } else if (std::ranges::count(plumbing, operation) == 0) {
      statements.insert(name);
    }
  }
  if (statements.empty()) statements.insert("a plain load or store");
  return fmt::format("{}{}{}", fmt::join(statements, ", "), circumstances.empty() ? "" : ", with ",
                     fmt::join(circumstances, ", "));
}

}  // namespace coopref
