#include <charconv>
#include <ranges>

#include "cli/gemm_arguments.h"
#include "emulator/explain/report.h"

namespace coopref::cli {
namespace {

struct ExplainFlags : GemmArguments {
  std::string got;
  std::optional<std::string> profile, at;
  bool json = false;
};

Position parse_position(std::string_view text, const std::vector<std::size_t>& shape) {
  std::vector<std::size_t> indices;
  bool valid = true;
  for (const auto part : std::views::split(text, ',')) {
    const auto [end, error] =
        std::from_chars(part.data(), part.data() + part.size(), indices.emplace_back());
    valid &= error == std::errc() && end == part.data() + part.size();
  }
  if (!valid || !std::ranges::equal(indices, shape, std::less())) {
    throw InvalidInput(fmt::format("--at: {:?} is not {}ROW,COL within the shape {}", text,
                                   shape.size() == 3 ? "BATCH," : "", shape));
  }
  return {shape.size() == 3 ? indices[0] : 0, indices.end()[-2], indices.back()};
}

Type result_type(const ExplainFlags& arguments, const GemmProblem& problem, const HostMatrix& got) {
  if (arguments.result_type) return *problem.settings.result_type;
  const MulAddTypes types = problem.request.types;
  const auto told = result_type_of(got, types);
  if (!told) {
    throw InvalidInput(
        fmt::format("{} holds {}, and the types are {}; add --types or --result-type",
                    arguments.got, got.type, types));
  }
  if (*told != got.type && *told != types.accumulator)
    fmt::print(stderr, "{} is taken to hold {}; if not, add --result-type\n", arguments.got, *told);
  return *told;
}

SearchOptions search_options(const ExplainFlags& arguments, const GemmOrder& order) {
  const GemmOptions& given = arguments.options;
  SearchOptions options{.path = given.path,
                        .instruction_k = given.instruction_k,
                        .order = order,
                        .any_accumulator = !given.types,
                        .may_be_tf32 = !given.types,
                        .threads = given.threads};
  for (const auto& name :
       arguments.profile ? std::vector{*arguments.profile} : builtin_profile_names()) {
    options.profiles.push_back(load_profile(name));
  }
  return options;
}

ExitCode explain(const ExplainFlags& arguments) {
  const GemmFiles files(arguments);
  const auto& [request, gemm, settings, kept] = files.problem();
  MatrixFile file(arguments.got);
  HostMatrix& got = file.matrix;
  // Of ml_dtypes' types, which are saved as opaque elements, only one has 16 bits.
  if (file.kind == 'V' && got.type == Type::u16 && !arguments.result_type) got.type = Type::bf16;
  const Type type = result_type(arguments, files.problem(), got);
  const Observed observed{type, view_as(type, got, arguments.got).bytes};
  if (got.shape != gemm.result_shape()) {
    throw InvalidInput(fmt::format("{} has shape {}, but the product has {}", arguments.got,
                                   got.shape, gemm.result_shape()));
  }
  if (got.bytes.empty()) throw InvalidInput(fmt::format("{} is empty", arguments.got));
  gemm.check({.order = settings.order, .result_type = type});
  const auto position =
      arguments.at ? std::optional(parse_position(*arguments.at, got.shape)) : std::nullopt;

  const Explanation report =
      explain_result(gemm, observed, search_options(arguments, settings.order), position);
  fmt::print("{}", arguments.json ? report.json : report.text);
  return report.explained ? ExitCode::success : ExitCode::difference;
}

}  // namespace

void add_explain(Command command) {
  auto& arguments = command.run(explain);
  command.required("A", arguments.a, "A .npy matrix, M x K, or a batch of them");
  command.required("B", arguments.b, "K x N");
  command.required("GOT", arguments.got, "M x N: the result to explain");
  command.option("-c", arguments.c, "C, M x N, if one was added to the product");
  command.option("--profile", arguments.profile, "Try only this one");
  command.option("--at", arguments.at,
                 "[BATCH,]ROW,COL: show this element's terms and what each step drops");
  arguments.declare_flags(command);
  command.flag("--json", arguments.json, "Print one JSON object");
}

}  // namespace coopref::cli
