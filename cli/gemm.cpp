#include <nlohmann/json.hpp>

#include "cli/gemm_arguments.h"
#include "cli/npy_types.h"
#include "cli/output_paths.h"
#include "emulator/profiles/summation_json.h"

namespace coopref::cli {
namespace {

struct GemmFlags : GemmArguments {
  std::string out, profile;
  bool json = false;
};

ExitCode gemm(const GemmFlags& arguments) {
  const Profile profile = load_profile(arguments.profile);
  require_file_in_folder(arguments.out, "--out");
  const GemmFiles files(arguments);
  const auto& [request, product, settings, kept] = files.problem();
  const Form form = gemm_form(profile, request);

  const Type type = *settings.result_type;
  // D follows C, so that whoever passes raw bits gets raw bits back.
  const bool like_c = product.operands().c && type == form.types.accumulator;
  const NpyArray d{like_c ? *files.c_kind() : kind_of(type), size_of(type), product.result_shape(),
                   product.compute(*form.summation, settings)};
  write_npy(arguments.out, d);

  if (arguments.json) {
    fmt::print("{}", pretty_json({{"out", arguments.out},
                                  {"type", name_of(type)},
                                  {"shape", d.shape},
                                  {"profile", profile.name},
                                  {"types", format_as(form.types)},
                                  {"path", form.path},
                                  {"instruction_k", form.shape.k},
                                  {"summation", to_json(*form.summation)},
                                  {"evidence", name_of(form.evidence)}}));
  } else {
    fmt::print("{}: {} {}, by {} {}{} {} (evidence: {})\n", arguments.out, type,
               fmt::join(d.shape, "x"), profile.name, form.sparse ? "sparse " : "", form.path,
               form.types, form.evidence);
  }
  return ExitCode::success;
}

}  // namespace

void add_gemm(Command command) {
  auto& arguments = command.run(gemm);
  command.required("A", arguments.a, "A .npy matrix, M x K, or a batch of them");
  command.required("B", arguments.b, "K x N");
  command.option("C", arguments.c, "M x N, where the accumulator starts; zero if left out");
  command.required("-o,--out", arguments.out, "Where to write D = A * B + C");
  command.required("--profile", arguments.profile,
                   "A name or a file; `coopref profiles` lists them");
  arguments.declare_flags(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
