#include "cli/device_arguments.h"
#include "emulator/program/listing.h"

namespace coopref::cli {
namespace {

struct Arguments {
  std::vector<std::string> cases;
  std::optional<std::string> source;
};

/// With no device at hand, the source is that for a Hopper GPU, without float controls.
std::string source_for(const Case& test, const std::string& language) {
  if (language != "glsl" && language != "cuda")
    throw InvalidInput(fmt::format("--source: {:?} is not glsl or cuda", language));
  DeviceInfo device{{language == "glsl" ? Api::vulkan : Api::cuda}};
  device.capabilities = load_profile("sm90").capabilities;
  return lower(test, device).source;
}

void print_case(const CaseFile& file) {
  for (const std::string& remark : {file.origin, file.note}) {
    if (!remark.empty()) fmt::print("{}\n", remark);
  }
  fmt::print("{}", listing(file.test));
  if (const auto& result = file.result) {
    fmt::print("{} on {}, {}{}{}\n", result->verdict, result->device, result->driver,
               result->detail.empty() ? "" : ": ", result->detail);
  }
}

ExitCode show(const Arguments& arguments) {
  for (const std::string& path : arguments.cases) {
    const CaseFile file = load_case(path);
    if (arguments.cases.size() > 1) fmt::print("\n==> {} <==\n", path);
    arguments.source ? fmt::print("{}", source_for(file.test, *arguments.source))
                     : print_case(file);
  }
  return ExitCode::success;
}

}  // namespace

void add_show(Command command) {
  auto& arguments = command.run(show);
  command.required("CASE", arguments.cases, "Case files");
  command.option("--source", arguments.source, "Print the kernel instead: glsl or cuda");
}

}  // namespace coopref::cli
