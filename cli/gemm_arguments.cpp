#include "cli/gemm_arguments.h"

#include "emulator/numeric/type_names.h"
#include "emulator/profiles/profile_json.h"

namespace coopref::cli {
namespace {

std::optional<NpyArray> read_if_named(const std::optional<std::string>& file) {
  return file ? std::optional(read_npy(*file)) : std::nullopt;
}

template <class Parse>
auto parse_flag(std::string_view flag, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("{}: {}", flag, error.what()));
  }
}

MulAddTypes choose_types(const GemmArguments& arguments, const NpyArray& a, const NpyArray& b,
                         const std::optional<NpyArray>& c) {
  if (arguments.types) return parse_flag("--types", *arguments.types, parse_types);
  const auto told = [](const NpyArray& array, const std::string& file) {
    // Wider unsigned arrays are nearly always the raw bits of floats.
    const auto type = array.kind == 'u' && array.element_size > 1 ? std::nullopt : type_of(array);
    if (type) return *type;
    throw InvalidInput(fmt::format(
        "{}: {} does not tell the type; add --types, such as bf16,bf16,f32", file, array.dtype()));
  };
  const Type a_type = told(a, arguments.a), b_type = told(b, arguments.b);
  if (c) return {a_type, b_type, told(*c, *arguments.c)};
  return {a_type, b_type,
          !is_float(a_type)     ? Type::s32
          : a_type == Type::f64 ? Type::f64
                                : Type::f32};
}

std::optional<Scaling> choose_scaling(const GemmArguments& arguments) {
  if (!arguments.scaling && !arguments.a_scales && !arguments.b_scales) return std::nullopt;
  if (!arguments.scaling || !arguments.a_scales || !arguments.b_scales) {
    throw InvalidInput("--scaling, --a-scales and --b-scales go together");
  }
  return parse_flag("--scaling", *arguments.scaling, parse_scaling);
}

}  // namespace

void GemmArguments::declare_flags(Command& command) {
  command.option("--types", types, "Of A, B and the accumulator, as in bf16,bf16,f32");
  command.option("--result-type", result_type, "Round the accumulator to this type at the end");
  command.option("--path", path,
                 "The instruction, such as mma or wgmma, if not the profile's default");
  command.option("--instruction-k", instruction_k, "The instruction's K, if not the first listed");
  command.option("--split-k-size", split_k_size,
                 "Sum parts of K of this length apart, then add them");
  command.option("--promote-every", promote_every,
                 "Add the accumulator to an f32 total after so much of K");
  command.option("--scaling", scaling,
                 "Type and block size of the scales: ue8m0/32, ue8m0/16 or ue4m3/16");
  command.option("--a-scales", a_scales, "Bytes, M x K/size");
  command.option("--b-scales", b_scales, "Bytes, K/size x N");
  command.option("--threads", threads, "At most so many; 0 for all cores");
}

GemmOptions GemmArguments::options() const {
  GemmOptions chosen{.order = {split_k_size, promote_every}, .threads = threads};
  if (result_type) chosen.result_type = parse_flag("--result-type", *result_type, parse_type);
  return chosen;
}

GemmFiles::GemmFiles(const GemmArguments& arguments)
    : a_(read_npy(arguments.a)),
      b_(read_npy(arguments.b)),
      c_(read_if_named(arguments.c)),
      a_scales_(read_if_named(arguments.a_scales)),
      b_scales_(read_if_named(arguments.b_scales)),
      request_{choose_types(arguments, a_, b_, c_), choose_scaling(arguments), arguments.path,
               arguments.instruction_k},
      gemm_(operands(arguments)) {}

GemmOperands GemmFiles::operands(const GemmArguments& arguments) const {
  const MulAddTypes types = request_.types;
  GemmOperands result{types, view_as(types.a, a_, arguments.a), view_as(types.b, b_, arguments.b)};
  if (c_) result.c = view_as(types.accumulator, *c_, *arguments.c);
  if (request_.scaling) {
    result.scales = {*request_.scaling, view_as(Type::u8, *a_scales_, *arguments.a_scales),
                     view_as(Type::u8, *b_scales_, *arguments.b_scales)};
  }
  return result;
}

char kind_of(Type type) {
  if (!is_float(type)) return is_signed_integer(type) && type != Type::s4 ? 'i' : 'u';
  return size_of(type) > 2 || type == Type::f16 ? 'f' : 'u';
}

std::optional<Type> type_of(const NpyArray& array) {
  for (const Type type : all_of<Type>()) {
    const bool stands_in = is_float(type) && array.kind == 'u';
    if (kind_of(type) == array.kind && size_of(type) == array.element_size && !stands_in)
      return type;
  }
  return std::nullopt;
}

ArrayView view_as(Type type, const NpyArray& array, std::string_view file) {
  // ml_dtypes saves e5m2 as a float of one byte, and its other types as opaque elements.
  const bool raw = array.kind == 'V' || (array.kind == 'u' && is_float(type));
  const bool small =
      (array.kind == 'f' && type == Type::e5m2) || (array.kind == 'i' && type == Type::s4);
  const bool fits = raw || small || array.kind == kind_of(type);
  if (!fits || array.element_size != size_of(type)) {
    throw InvalidInput(fmt::format("{}: holds {}, which is neither {} nor its raw bits", file,
                                   array.dtype(), type));
  }
  return {array.shape, array.bytes};
}

}  // namespace coopref::cli
