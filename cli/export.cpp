#include "cli/device_arguments.h"
#include "cli/output_paths.h"
#include "conformance/reproducer/bug_report.h"
#include "conformance/reproducer/reproducer.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

struct ExportFlags {
  std::string path;
  std::optional<std::string> out, source, profile;
};

ExitCode export_case(const ExportFlags& arguments) {
  CaseFile file = load_case(arguments.path);
  const std::optional<Profile> profile = arguments.profile ? load_profile(*arguments.profile)
                                         : file.result     ? profile_of(*file.result)
                                                           : std::nullopt;
  const bool from_cuda = file.result && takes_cuda(file.result->api);
  const Api api = arguments.source ? choose_source(*arguments.source, file.test)
                  : from_cuda      ? Api::cuda
                                   : Api::vulkan;
  const std::filesystem::path folder =
      arguments.out.value_or(std::filesystem::path(arguments.path).stem().string() + "-reproducer");
  require_folder(folder, "--out");
  std::vector<ReproducerFile> files = make_reproducer(file, profile, api);
  files.push_back({"report.md", bug_report(file, arguments.path, profile, api)});
  std::filesystem::create_directories(folder);
  for (const auto& [name, contents] : files) {
    write_file(folder / name, contents);
    fmt::print("{}\n", (folder / name).string());
  }
  return ExitCode::success;
}

}  // namespace

void add_export(Command command) {
  auto& arguments = command.run(export_case);
  command.required("CASE", arguments.path, "A case file");
  command.option("-o,--out", arguments.out, "The folder for its files; by default NAME-reproducer");
  command.option("--profile", arguments.profile,
                 "The profile that gives the expected bits; by default the case's own");
  command.option(
      "--source,--language", arguments.source,
      "glsl or slang, with a Vulkan host, or cuda; by default what the case's device ran");
}

}  // namespace coopref::cli
