#include "emulator/matrix/typing.h"

#include "emulator/matrix/scalar.h"

namespace coopref {

std::optional<Breach> check_same_type(const MatrixType& x, const MatrixType& y) {
  if (x == y) return std::nullopt;
  return Breach{Rule::type_mismatch, fmt::format("{} is not the same type as {}", x, y)};
}

std::optional<Breach> check_arithmetic(Type component) {
  if (has_arithmetic(component)) return std::nullopt;
  return Breach{Rule::no_arithmetic,
                fmt::format("{} has no element-wise arithmetic; convert it first", component)};
}

std::optional<Breach> check_conversion(const MatrixType& from, const MatrixType& to) {
  if (from.scope == to.scope && from.rows == to.rows && from.columns == to.columns &&
      (from.use == to.use || from.use == Use::accumulator || to.use == Use::accumulator)) {
    return std::nullopt;
  }
  return Breach{Rule::type_mismatch,
                fmt::format("{} does not convert to {}: scope and shape stay, and a use changes "
                            "only to or from an accumulator",
                            from, to)};
}

std::optional<Breach> check_transpose(const MatrixType& from, const MatrixType& to) {
  if (from.use == Use::accumulator && to.use != Use::accumulator && from.scope == to.scope &&
      from.rows == to.columns && from.columns == to.rows) {
    return std::nullopt;
  }
  return Breach{Rule::type_mismatch,
                fmt::format("{} does not transpose to {}: only an accumulator does, to an A or B "
                            "matrix of its scope, with rows and columns exchanged",
                            from, to)};
}

std::optional<Breach> check_reduce(const MatrixType& from, const MatrixType& to, ReduceMask mask) {
  if (from.use != Use::accumulator || to.use != Use::accumulator ||
      from.component != to.component || from.scope != to.scope) {
    return Breach{Rule::type_mismatch,
                  fmt::format("{} does not reduce to {}: both must be accumulators of one "
                              "component and scope",
                              from, to)};
  }
  const bool fits = mask == ReduceMask::row      ? to.rows == from.rows
                    : mask == ReduceMask::column ? to.columns == from.columns
                    : mask == ReduceMask::two_by_two
                        ? 2 * to.rows == from.rows && 2 * to.columns == from.columns
                        : true;
  if (fits) return std::nullopt;
  return Breach{Rule::reduce_shape, fmt::format("a {} reduction of {}x{} cannot give {}x{}", mask,
                                                from.rows, from.columns, to.rows, to.columns)};
}

std::optional<Breach> check_mul_add(const MatrixType& a, const MatrixType& b, const MatrixType& c,
                                    bool saturating) {
  const bool floats = is_float(c.component);
  if (a.use != Use::a || b.use != Use::b || c.use != Use::accumulator || a.scope != c.scope ||
      b.scope != c.scope || a.rows != c.rows || b.columns != c.columns || a.columns != b.rows ||
      is_float(a.component) != floats || is_float(b.component) != floats) {
    return Breach{Rule::type_mismatch,
                  fmt::format("({}) * ({}) + ({}) is not MxK A * KxN B + MxN accumulator, all of "
                              "one scope and all floats or all integers",
                              a, b, c)};
  }
  if (floats && saturating) {
    return Breach{Rule::ambiguous_mul_add, "saturation has a meaning for integers only"};
  }
  if (!floats && std::max(size_of(a.component), size_of(b.component)) > size_of(c.component)) {
    return Breach{Rule::ambiguous_mul_add, "an integer operand is wider than the result"};
  }
  return std::nullopt;
}

std::optional<Breach> check_listed(const Capabilities& capabilities, const Launch& launch,
                                   const MatrixType& type) {
  if (capabilities.lists(type, launch)) return std::nullopt;
  return Breach{Rule::unlisted_type,
                fmt::format("the matrix type {} is not listed (VUID-RuntimeSpirv-"
                            "OpTypeCooperativeMatrixKHR-10163)",
                            type)};
}

std::optional<Breach> check_listed(const Capabilities& capabilities, const Launch& launch,
                                   const MulAddRequest& request) {
  if (capabilities.universal || capabilities.find_form(request, launch)) {
    return std::nullopt;
  }
  return Breach{Rule::unlisted_type,
                fmt::format("the multiply-add {} is not listed (VUID-RuntimeSpirv-"
                            "OpCooperativeMatrixMulAddKHR-10060)",
                            request)};
}

std::optional<Breach> check_launch(const Capabilities& capabilities, const Launch& launch,
                                   Scope widest, std::uint64_t shared_size) {
  auto problem = capabilities.launch_problem(launch, widest, shared_size);
  if (!problem) return std::nullopt;
  return Breach{Rule::invalid_launch, std::move(*problem)};
}

}  // namespace coopref
