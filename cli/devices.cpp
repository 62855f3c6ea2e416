#include <nlohmann/json.hpp>

#include "cli/device_arguments.h"
#include "emulator/profiles/profile_json.h"

namespace coopref::cli {
namespace {

struct DevicesFlags {
  std::optional<std::string> device;
  bool json = false;
};

Json summary(const Target& target) {
  const DeviceInfo& info = target.info();
  Json json = {{"device", format_as(info.id)},
               {"name", info.name},
               {"driver", info.driver},
               {"profile", target.profile() ? Json(target.profile()->name) : Json()}};
  json.update(to_json(info.capabilities));
  return json;
}

void print_details(const Capabilities& listed) {
  fmt::print("\nSubgroup sizes: {}\nFeatures: {}\n\nMultiply-add\n",
             fmt::join(listed.subgroup_sizes, ", "),
             listed.features.empty() ? "none" : fmt::to_string(fmt::join(listed.features, ", ")));
  for (const Form& form : listed.forms) fmt::print("  {}\n", form);
  for (const Form& form : listed.sparse_forms) fmt::print("  {}\n", form);
  for (const VectorForm& form : listed.vectors.forms) fmt::print("  {}\n", form);
}

ExitCode devices(const DevicesFlags& arguments) {
  Json all = Json::array();
  const auto show = [&](const std::string& device) {
    const Target target(DeviceArguments().for_device(device));
    if (arguments.json) return all.push_back(summary(target));
    fmt::print("{}\n", target.description());
    if (arguments.device) print_details(target.info().capabilities);
  };
  show(arguments.device.value_or("emulator"));
  ExitCode code = ExitCode::success;
  for (const Api api : {Api::vulkan, Api::cuda}) {
    for (DeviceId id{api}; !arguments.device; ++id.index) {
      try {
        show(format_as(id));
      } catch (const Unsupported& reason) {
        if (id.index == 0) fmt::print(arguments.json ? stderr : stdout, "{}\n", reason.what());
        break;
      } catch (const Error& failure) {
        // A broken driver must not hide the other API's devices.
        fmt::print(stderr, "coopref: {}: {}\n", id, failure.what());
        code = ExitCode::failure;
        break;
      }
    }
  }
  if (arguments.json) fmt::print("{}", pretty_json({{"devices", all}}));
  return code;
}

}  // namespace

void add_devices(Command command) {
  auto& arguments = command.run(devices);
  command.option("DEVICE", arguments.device, "Show what this device lists");
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
