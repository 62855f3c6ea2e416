#include "cli/gemm_arguments.h"

#include "cli/npy_types.h"
#include "emulator/api/argument.h"
#include "emulator/numeric/type_names.h"

namespace coopref::cli {
namespace {

std::string file_or_flag(const GemmArguments& arguments, std::string_view argument) {
  if (argument == "A") return arguments.a;
  if (argument == "B") return arguments.b;
  if (argument == "C") return *arguments.c;
  std::string flag = fmt::format("--{}", argument);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace

void GemmArguments::declare_flags(Command& command) {
  command.option("--types", options.types, "Of A, B and the accumulator, as in bf16,bf16,f32");
  command.option("--result-type", result_type, "Round the accumulator to this type at the end");
  command.option("--path", options.path,
                 "The instruction, such as mma or wgmma, if not the profile's default");
  command.option("--instruction-k", options.instruction_k,
                 "The instruction's K, if not the first listed");
  command.flag("--sparse", options.sparse,
               "Use the sparse instruction; A has zeros in half of each group along K");
  command.option("--split-k-size", options.split_k_size,
                 "Sum parts of K of this length apart, then add them");
  command.option("--promote-every", options.promote_every,
                 "Add the accumulator to an f32 total after so much of K");
  command.option("--split-k-reduction", options.split_k_reduction,
                 "How the parts are added: compute-type, output-type or in-place");
  command.option("--leftover-first", options.leftover_first,
                 "Start each chain with what tiles of this length leave over of it");
  command.option("--tf32-rounding", options.tf32_rounding,
                 "How f32 operands become tf32: toward-zero, nearest-even or nearest-away");
  command.option("--alpha", options.alpha, "Multiply the finished product by this");
  command.option("--beta", options.beta, "Add C after the product, multiplied by this");
  command.option("--bias", bias, "N elements, added to every row after the product");
  command.option("--epilogue", options.epilogue,
                 "How those three are rounded: fuse-alpha, fuse-beta or round-first");
  command.option("--scaling", options.scaling,
                 "Type and block size of the scales: ue8m0/32, ue8m0/16 or ue4m3/16");
  command.option("--a-scales", a_scales, "Bytes, M x K/size");
  command.option("--b-scales", b_scales, "Bytes, K/size x N");
  command.option("--threads", options.threads, "At most so many; 0 for all cores");
}

MatrixFile::MatrixFile(const std::string& path) {
  NpyArray array = read_npy(path);
  kind = array.kind;
  matrix.type = type_of(array).value_or(raw_type_of(array));
  const bool raw = kind == 'V' || kind == 'u';
  if (raw && array.element_size == 8) {
    matrix.type = Type::f64;  // no other type is so wide
  } else if ((!raw && !type_of(array)) || size_of(matrix.type) != array.element_size) {
    throw InvalidInput(
        fmt::format("{} holds {}, which is no format of coopref", path, array.dtype()));
  }
  matrix.shape = std::move(array.shape);
  matrix.bytes = std::move(array.bytes);
}

GemmFiles::GemmFiles(const GemmArguments& arguments) : options_(arguments.options) {
  const auto operand = [&](const std::string& path) {
    MatrixFile file(path);
    const bool raw = file.kind == 'V' || (file.kind == 'u' && is_float(file.matrix.type));
    if (raw && !options_.types)
      throw InvalidInput(
          fmt::format("{} holds raw bits; add --types, such as bf16,bf16,f32", path));
    return file;
  };
  a_ = operand(arguments.a).matrix;
  b_ = operand(arguments.b).matrix;
  if (arguments.c) {
    MatrixFile c = operand(*arguments.c);
    c_ = std::move(c.matrix);
    c_kind_ = c.kind;
  }
  if (arguments.a_scales) options_.a_scales = MatrixFile(*arguments.a_scales).matrix;
  if (arguments.b_scales) options_.b_scales = MatrixFile(*arguments.b_scales).matrix;
  if (arguments.bias) options_.bias = operand(*arguments.bias).matrix;
  problem_ = pose_gemm(options_, a_, b_, c_, std::nullopt, [&](std::string_view argument) {
    return file_or_flag(arguments, argument);
  });
  if (!arguments.result_type) return;
  problem_->settings.result_type =
      parse_argument("--result-type", [&] { return parse_type(*arguments.result_type); });
  problem_->gemm.check(problem_->settings);
}

}  // namespace coopref::cli
