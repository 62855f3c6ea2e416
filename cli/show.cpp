#include "cli/batch.h"
#include "cli/device_arguments.h"
#include "emulator/program/listing.h"

namespace coopref::cli {
namespace {

struct ShowFlags {
  std::vector<std::string> cases;
  std::optional<std::string> source;
};

void print_case(const CaseFile& file) {
  for (const std::string& remark : {file.origin, file.note}) {
    if (!remark.empty()) fmt::print("{}\n", remark);
  }
  fmt::print("{}", listing(file.test));
  if (const auto& result = file.result) {
    fmt::print("{} on {}, {}{}{}\n", result->verdict, result->device, result->driver,
               result->detail.empty() ? "" : ": ", result->detail);
    fmt::print("{}", backtrace_lines(result->backtrace));
  }
}

ExitCode show(const ShowFlags& arguments) {
  if (Case none; arguments.source) choose_source(*arguments.source, none);
  Batch batch(arguments.cases.size());
  for (const std::string& path : arguments.cases) {
    batch.attempt(path, [&] {
      CaseFile file = load_case(path);
      if (arguments.cases.size() > 1) fmt::print("\n==> {} <==\n", path);
      if (!arguments.source) return print_case(file);
      const Api api = choose_source(*arguments.source, file.test);
      fmt::print("{}", lower(file, api).source);
    });
  }
  return batch.code(ExitCode::success);
}

}  // namespace

void add_show(Command command) {
  auto& arguments = command.run(show);
  command.required("CASE", arguments.cases, "Case files");
  command.option("--source,--language", arguments.source,
                 "Print the kernel instead: glsl, slang or cuda");
}

}  // namespace coopref::cli
