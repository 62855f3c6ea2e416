#include "emulator/api/gemm_problem.h"

#include "emulator/api/argument.h"
#include "emulator/numeric/sparse.h"
#include "emulator/profiles/type_text.h"

namespace coopref {
namespace {

bool is_unsigned(Type type) { return !is_float(type) && !is_signed_integer(type); }

bool has_epilogue(const GemmOptions& options) {
  return options.alpha || options.beta || options.bias || options.epilogue;
}

MulAddTypes choose_types(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                         const std::optional<HostMatrix>& c, const ArgumentName& name) {
  if (options.types)
    return parse_argument(name("types"), [&] { return parse_types(*options.types); });
  // Wider unsigned elements are nearly always the raw bits of floats.
  const auto told = [&](const HostMatrix& matrix, std::string_view argument) {
    if (!is_unsigned(matrix.type) || size_of(matrix.type) == 1) return matrix.type;
    throw InvalidInput(
        fmt::format("{} holds {}, which may be raw bits; add {}, such as bf16,bf16,f32",
                    name(argument), matrix.type, name("types")));
  };
  const Type a_type = told(a, "A"), b_type = told(b, "B");
  if (!is_float(a_type)) return {a_type, b_type, c ? c->type : Type::s32};
  if (c && !has_epilogue(options)) return {a_type, b_type, told(*c, "C")};
  return {a_type, b_type, a_type == Type::f64 ? Type::f64 : Type::f32};
}

std::optional<Scaling> choose_scaling(const GemmOptions& options, const ArgumentName& name) {
  if (!options.scaling && !options.a_scales && !options.b_scales) return std::nullopt;
  if (!options.scaling || !options.a_scales || !options.b_scales) {
    throw InvalidInput(fmt::format("{}, {} and {} go together", name("scaling"), name("a_scales"),
                                   name("b_scales")));
  }
  return parse_argument(name("scaling"), [&] { return parse_scaling(*options.scaling); });
}

GemmOrder choose_order(const GemmOptions& options, const ArgumentName& name) {
  const auto length = [&](std::optional<std::size_t> given, std::string_view argument) {
    if (given == 0U) throw InvalidInput(name(argument) + " must be above 0");
    return given;
  };
  const auto named = [&](auto parse, const std::optional<std::string>& given,
                         std::string_view argument) {
    return parse_argument(name(argument),
                          [&] { return given ? std::optional(parse(*given)) : std::nullopt; });
  };
  return {length(options.split_k_size, "split_k_size"),
          length(options.promote_every, "promote_every"),
          length(options.leftover_first, "leftover_first"),
          named(parse_name<SplitKReduction>, options.split_k_reduction, "split_k_reduction"),
          named(parse_name<Tf32Rounding>, options.tf32_rounding, "tf32_rounding"),
          named(parse_name<EpilogueRounding>, options.epilogue, "epilogue")};
}

EpilogueOperands choose_epilogue(const GemmOptions& options, const std::optional<HostMatrix>& c,
                                 MulAddTypes types, const ArgumentName& name) {
  const auto addend = [&](const HostMatrix& matrix, std::string_view argument) {
    const auto type = result_type_of(matrix, types);
    if (!type) {
      throw InvalidInput(fmt::format("{} holds {}, which cannot be added to a product of {}",
                                     name(argument), matrix.type, types));
    }
    return EpilogueOperands::Addend{*type, {matrix.shape, matrix.bytes}};
  };
  if (options.beta && !c) throw InvalidInput(name("beta") + " scales C, but there is none");
  EpilogueOperands epilogue{options.alpha.value_or(1), options.beta.value_or(1)};
  if (c) epilogue.c = addend(*c, "C");
  if (options.bias) {
    epilogue.bias = addend(*options.bias, "bias");
    std::vector<std::size_t>& shape = epilogue.bias->array.shape;
    if (shape.size() == 1) shape.insert(shape.begin(), 1);
  }
  return epilogue;
}

}  // namespace

bool holds(Type given, Type meant) {
  const bool raw = is_unsigned(given) && size_of(given) == size_of(meant) &&
                   (is_float(meant) || format_of(meant).width < 8);
  return given == meant || raw || (given == Type::f32 && meant == Type::tf32) ||
         (given == Type::s8 && meant == Type::s4);
}

ArrayView view_as(Type type, const HostMatrix& matrix, std::string_view name) {
  if (!holds(matrix.type, type)) {
    throw InvalidInput(
        fmt::format("{} holds {}, which is neither {} nor its raw bits", name, matrix.type, type));
  }
  const auto beyond_s4 = [](std::uint8_t byte) { return byte > 7 && byte < 0xF8; };
  if (type == Type::s4 && matrix.type == Type::s8 && std::ranges::any_of(matrix.bytes, beyond_s4))
    throw InvalidInput(fmt::format("{} holds values beyond those of s4, -8 to 7", name));
  return {matrix.shape, matrix.bytes};
}

std::optional<Type> result_type_of(const HostMatrix& got, MulAddTypes types) {
  if (holds(got.type, types.accumulator)) return types.accumulator;
  if (!is_float(types.accumulator)) return std::nullopt;
  if (is_float(got.type)) return got.type;
  return size_of(types.a) == 2 && holds(got.type, types.a) ? std::optional(types.a) : std::nullopt;
}

GemmProblem pose_gemm(const GemmOptions& options, const HostMatrix& a, const HostMatrix& b,
                      const std::optional<HostMatrix>& c, std::optional<Type> result,
                      const ArgumentName& name) {
  const GemmRequest request{choose_types(options, a, b, c, name), choose_scaling(options, name),
                            options.path, options.instruction_k, options.sparse};
  const MulAddTypes types = request.types;
  GemmOperands operands{types, view_as(types.a, a, name("A")), view_as(types.b, b, name("B"))};
  if (has_epilogue(options)) {
    operands.epilogue = choose_epilogue(options, c, types, name);
  } else if (c) {
    if (!holds(c->type, types.accumulator) && result_type_of(*c, types)) {
      throw InvalidInput(
          fmt::format("{} holds {}, which is neither {} nor its raw bits; to add it after the "
                      "product, set {} to 1",
                      name("C"), c->type, types.accumulator, name("beta")));
    }
    operands.c = view_as(types.accumulator, *c, name("C"));
  }
  if (request.scaling) {
    operands.scales = {*request.scaling, view_as(Type::u8, *options.a_scales, name("a_scales")),
                       view_as(Type::u8, *options.b_scales, name("b_scales"))};
  }
  std::shared_ptr<const Bytes> kept;
  if (request.sparse) {
    const Gemm fitting(operands);  // so that A's bytes are known to have its shape
    kept = std::make_shared<Bytes>(parse_argument(
        name("A"), [&] { return kept_elements(types.a, a.bytes, fitting.product(0).k); }));
    operands.kept = {a.shape, *kept};
  }
  GemmProblem problem{
      request,
      Gemm(std::move(operands)),
      {choose_order(options, name),
       !result || holds(*result, types.accumulator) ? types.accumulator : *result, options.threads},
      kept};
  problem.gemm.check(problem.settings);
  return problem;
}

}  // namespace coopref
