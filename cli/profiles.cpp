#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/summation_json.h"

namespace coopref::cli {
namespace {

struct ProfilesFlags {
  std::optional<std::string> name;
  bool json = false;
};

Json summary(const Profile& profile) {
  Json json = {{"name", profile.name},
               {"description", profile.description},
               {"default_path", profile.default_path}};
  json.update(to_json(profile.capabilities));
  for (std::size_t i = 0;
       const auto* forms : {&profile.capabilities.forms, &profile.capabilities.sparse_forms}) {
    for (const Form& form : *forms) {
      json["forms"][i]["summation"] = to_json(*form.summation);
      json["forms"][i++]["evidence"] = name_of(form.evidence);
    }
  }
  for (const Form& form : profile.capabilities.scaled_forms) {
    json["scaled_forms"].push_back({{"path", form.path},
                                    {"types", format_as(form.types)},
                                    {"scaling", format_as(*form.scaling)},
                                    {"summation", to_json(*form.summation)},
                                    {"evidence", name_of(form.evidence)}});
  }
  return json;
}

void print_details(const Profile& profile) {
  const Capabilities& listed = profile.capabilities;
  fmt::print("{}: {}\n\nSubgroup sizes: {}\nFeatures: {}\n\nMultiply-add\n", profile.name,
             profile.description, fmt::join(listed.subgroup_sizes, ", "),
             listed.features.empty() ? "none" : fmt::to_string(fmt::join(listed.features, ", ")));
  for (const auto* forms : {&listed.forms, &listed.scaled_forms, &listed.sparse_forms}) {
    for (const Form& form : *forms) fmt::print("  {:9}  {}\n", form.evidence, form);
  }
  for (const VectorForm& form : listed.vectors.forms)
    fmt::print("  {:9}  {}\n", form.evidence, form);
  fmt::print("\nLane layouts\n");
  for (const LaneRule& rule : profile.lanes) {
    fmt::print("  {:9}  {} {} of {}\n", rule.evidence, rule.scope, fmt::join(rule.uses, ", "),
               fmt::join(rule.types, ", "));
  }
  fmt::print("  {:9}  all others\n\nElement-wise\n  {:9}  arithmetic\n", Evidence::assumed,
             profile.arithmetic.evidence);
  const auto types = [](const std::vector<Type>& list) {
    return list.empty() ? "any type" : fmt::to_string(fmt::join(list, ", "));
  };
  for (const ConversionRule& rule : profile.conversions) {
    fmt::print("  {:9}  conversion from {} to {}\n", rule.evidence, types(rule.from),
               types(rule.to));
  }
  for (const ReductionRule& rule : profile.reductions) {
    fmt::print("  {:9}  order of the {} sum of {}\n", rule.evidence, rule.mask, rule.type);
  }
}

ExitCode profiles(const ProfilesFlags& arguments) {
  Json all = Json::array();
  for (const auto& name : arguments.name ? std::vector{*arguments.name} : builtin_profile_names()) {
    const Profile profile = load_profile(name);
    if (arguments.json) {
      all.push_back(summary(profile));
    } else if (arguments.name) {
      print_details(profile);
    } else {
      fmt::print("{:14} {}\n", profile.name, profile.description);
    }
  }
  if (arguments.json) fmt::print("{}", pretty_json({{"profiles", all}}));
  return ExitCode::success;
}

}  // namespace

void add_profiles(Command command) {
  auto& arguments = command.run(profiles);
  command.option("PROFILE", arguments.name, "A name or a file: show its forms and their evidence");
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
