#include <nlohmann/json.hpp>

#include "cli/device_arguments.h"
#include "cli/layout_picture.h"
#include "conformance/lane_reader.h"
#include "emulator/matrix/typing.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/type_text.h"
#include "emulator/program/validate.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

struct LayoutFlags {
  std::string component, shape, use, scope = "subgroup";
  std::optional<std::string> device, svg;
  DeviceArguments device_arguments;
  std::optional<std::uint32_t> subgroup_size;
  std::uint32_t subgroups = 1;
  std::optional<std::uint64_t> lane_shuffle;
  bool json = false;
};

Launch launch_for(const LayoutFlags& arguments, const Capabilities& listed,
                  const MatrixType& type) {
  const Launch launch{1, arguments.subgroups,
                      arguments.subgroup_size.value_or(listed.subgroup_sizes.front())};
  if (launch.subgroups == 0 || launch.subgroup_size == 0 ||
      std::uint64_t{launch.subgroups} * launch.subgroup_size > max_case_invocations) {
    throw InvalidInput(fmt::format("--subgroups times --subgroup-size must be from 1 to {}",
                                   max_case_invocations));
  }
  for (const auto& breach :
       {check_launch(listed, launch, type.scope, 0), check_listed(listed, launch, type)}) {
    if (breach) throw Unsupported(breach->detail);
  }
  return launch;
}

LaneLayout find_layout(const LayoutFlags& arguments, const MatrixType& type) {
  if (arguments.device) {
    if (arguments.lane_shuffle) throw InvalidInput("a device's layout cannot be shuffled");
    Device device = open_device(arguments.device_arguments.for_device(*arguments.device));
    return read_lane_layout(device, type, launch_for(arguments, device.info().capabilities, type));
  }
  arguments.device_arguments.refuse_running_flags();
  if (!arguments.device_arguments.profile) throw InvalidInput("give --profile or --device");
  const Profile profile = load_profile(*arguments.device_arguments.profile);
  return lane_layout(profile, type,
                     launch_for(arguments, profile.capabilities, type).invocations(type.scope),
                     arguments.lane_shuffle);
}

ExitCode layout(const LayoutFlags& arguments) {
  const std::string use = arguments.use == "a" ? "A" : arguments.use == "b" ? "B" : arguments.use;
  const MatrixType type = parse_matrix_type(
      fmt::format("{} {} {} {}", arguments.component, arguments.shape, use, arguments.scope));
  const LaneLayout found = find_layout(arguments, type);
  if (arguments.svg) write_file(*arguments.svg, layout_svg(type, found));
  if (arguments.json) {
    Json invocations = Json::array();
    for (auto first = found.elements.begin(); first != found.elements.end();
         first += found.length) {
      invocations.push_back(std::vector(first, first + found.length));
    }
    fmt::print("{}", pretty_json({{"matrix", format_as(type)},
                                  {"evidence", name_of(found.evidence)},
                                  {"length", found.length},
                                  {"elements", invocations}}));
  } else if (!arguments.svg) {
    fmt::print(
        "{}: {} invocations of {} components, {}\nEach element shows invocation:component{}.\n\n{}",
        type, found.invocations, found.length, found.evidence,
        found.has_copies(type) ? ", and + if other slots hold it too" : "",
        layout_table(type, found));
  }
  return ExitCode::success;
}

}  // namespace

void add_layout(Command command) {
  auto& arguments = command.run(layout);
  command.required("TYPE", arguments.component, "The component type, such as f16");
  command.required("SHAPE", arguments.shape, "Rows and columns, such as 16x16");
  command.required("USE", arguments.use, "A, B or accumulator");
  command.option("--scope", arguments.scope, "subgroup or workgroup");
  command.option("--profile", arguments.device_arguments.profile,
                 "The profile that has the layout");
  command.option("--device", arguments.device,
                 "Read the layout off this device, not from a profile");
  arguments.device_arguments.declare_running(command);
  command.option("--subgroup-size", arguments.subgroup_size, "By default the first that is listed");
  command.option("--subgroups", arguments.subgroups, "In a workgroup");
  command.option("--shuffle-lanes", arguments.lane_shuffle, "Scramble the layout with this seed");
  command.option("--svg", arguments.svg, "Write a picture to this file");
  command.flag("--json", arguments.json,
               "Print each invocation's elements, as row * columns + column");
}

}  // namespace coopref::cli
