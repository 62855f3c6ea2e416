#include "emulator/matrix/vector_product.h"

#include <cmath>

#include "emulator/matrix/scalar.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

/// The conversions of the input, which round to nearest even. Those to integers saturate.
Element interpreted(Context& context, const VectorForm& form, Type from, Type to,
                    const Element& x) {
  if (from == to) return x;
  const Tolerance tolerance{.undefined = x.tolerance.undefined};
  if (is_float(to)) return {rounded_to(to, from, x.bits), tolerance};
  if (x.tolerance.bound != 0) reinterpreted(context, x.tolerance);
  double value = std::nearbyint(to_double(from, x.bits));
  if (std::isnan(value)) {
    context.depend_on(form.evidence, "the conversion of a NaN to an integer");
    value = 0;
  }
  const auto whole =
      static_cast<std::int64_t>(std::clamp(value, lowest_value(to), highest_value(to)));
  return {static_cast<Bits>(whole) & format_of(to).mask(), tolerance};
}

/// A row of K values for each vector.
Elements left_factor(Context& context, const VectorForm& form, const VectorProduct& product,
                     const Elements& inputs, std::uint32_t count) {
  const VectorTypes& types = product.types;
  const std::size_t length = product.input().length;
  const VectorCapabilities& device = context.profile().capabilities.vectors;
  Elements rows(device.held_as(types.interpretation), std::size_t{count} * product.k);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t k = i % product.k;
    const Element x = inputs[i / product.k * length + (types.packed ? k / 4 : k)];
    rows.set(i, types.packed ? Element{x.bits >> k % 4 * 8 & 0xFF, x.tolerance}
                             : interpreted(context, form, types.input, rows.type(), x));
  }
  return rows;
}

/// What shows that no conversion can have made these bytes, or that they may spoil the result.
std::optional<std::string> fault_in_layout(const VectorProduct& product, const VectorPlaces& places,
                                           const Elements& stored) {
  const Type type = places.stored(), component = product.types.matrix;
  const bool is_padded = places.has_fragments() && is_float(type);
  for (std::uint32_t m = 0; m < product.m; ++m) {
    for (std::uint32_t k = 0; k < (is_padded ? round_up(product.k, 8U) : product.k); ++k) {
      const std::uint32_t row = product.transposed ? k : m, column = product.transposed ? m : k;
      const Element x = stored[places.offset(row, column) / size_of(type)];
      const auto again = places.second_offset(row, column);
      if (x.tolerance.undefined) continue;
      if (k >= product.k) {
        if (!std::isfinite(to_double(type, x.bits)))
          return fmt::format("its padding holds {}", describe(type, x.bits));
      } else if (again && stored.bits(*again) != x.bits) {
        return fmt::format("its two copies of element ({}, {}) differ", row, column);
      } else if (type != component && !std::isnan(to_double(type, x.bits)) &&
                 rounded_to(type, component, rounded_to(component, type, x.bits)) != x.bits) {
        return fmt::format("element ({}, {}) is {}, which is no {}", row, column,
                           describe(type, x.bits), component);
      }
    }
  }
  return std::nullopt;
}

/// K rows of M values.
Elements right_factor(Context& context, const VectorProduct& product, const Pointer& start,
                      std::uint64_t stride) {
  VectorMatrix matrix = product.matrix(stride);
  if (!is_optimal(matrix.layout) && stride % 16 != 0) {
    context.report(Rule::misaligned,
                   fmt::format("a stride of {} bytes is no multiple of 16 (VUID-RuntimeSpirv-"
                               "OpCooperativeVectorMatrixMulNV-10096)",
                               stride));
  }
  matrix.stride = matrix.line_size();  // as its lines lie once they have been read
  const VectorCapabilities& device = context.profile().capabilities.vectors;
  const VectorPlaces places(device, matrix);
  const std::uint32_t size = size_of(places.stored());
  Elements stored(places.stored(), places.size() / size);
  Transfer(context, start.memory, start.robustness())
      .read({start.offset, places.lines().size, stride, places.lines().count}, stored);

  if (is_optimal(matrix.layout)) {
    context.depend_on(device.layout_evidence, "an optimal layout");
    const auto fault =
        context.options().checks ? fault_in_layout(product, places, stored) : std::nullopt;
    if (fault) {
      context.report(Rule::vector_layout,
                     fmt::format("the matrix at byte {} of {} is said to be {}, but {}",
                                 start.offset, start.memory.name(), matrix.layout, *fault));
    }
  }

  Elements rows(stored.type(), std::size_t{product.k} * product.m);
  for (std::uint32_t k = 0, i = 0; k < product.k; ++k) {
    for (std::uint32_t m = 0; m < product.m; ++m, ++i)
      rows.set(i, stored[(product.transposed ? places.offset(k, m) : places.offset(m, k)) / size]);
  }
  return rows;
}

/// The bias, once for each vector.
Elements first_sums(Context& context, const VectorForm& form, const VectorProduct& product,
                    const std::optional<Pointer>& start, std::uint32_t count) {
  const VectorTypes& types = product.types;
  Elements sums(types.result, std::size_t{count} * product.m);
  if (!start) return sums;
  Elements bias(types.bias, product.m);
  Transfer(context, start->memory, start->robustness()).read(start->offset, bias, 0, product.m);
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums.set(i, interpreted(context, form, types.bias, types.result, bias[i % product.m]));
  return sums;
}

/// A sum is undefined if one of its terms is.
void carry_undefined(const Elements& left, const Elements& right, Shape shape, Elements& sums) {
  std::vector<std::uint8_t> vectors(shape.m), components(shape.n);
  for (std::size_t i = 0; left.has_tolerance() && i < left.size(); ++i)
    vectors[i / shape.k] |= left.tolerance(i).undefined;
  for (std::size_t i = 0; right.has_tolerance() && i < right.size(); ++i)
    components[i % shape.n] |= right.tolerance(i).undefined;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const bool undefined =
        vectors[i / shape.n] || components[i % shape.n] || sums.tolerance(i).undefined;
    sums.set_tolerance(i, {.undefined = undefined});
  }
}

}  // namespace

std::optional<Breach> check_listed(const Capabilities& listed, const VectorType& type) {
  if (listed.universal) return std::nullopt;
  const VectorCapabilities& vectors = listed.vectors;
  if (vectors.forms.empty())
    return Breach{Rule::unlisted_feature, "cooperative vectors are not offered"};
  if (type.length > vectors.max_components) {
    return Breach{Rule::unlisted_type,
                  fmt::format("a {} exceeds the limit of {} components (VUID-RuntimeSpirv-"
                              "maxCooperativeVectorComponents-10094)",
                              type, vectors.max_components)};
  }
  if (vectors.lists(type.component)) return std::nullopt;
  return Breach{Rule::unlisted_type,
                fmt::format("no product of vectors has the type {} (VUID-RuntimeSpirv-"
                            "OpTypeCooperativeVector-10095)",
                            type.component)};
}

std::optional<Breach> check_listed(const Capabilities& listed, const VectorProduct& product) {
  if (listed.universal ||
      listed.vectors.find_form(product.types, product.has_bias, product.transposed))
    return std::nullopt;
  return Breach{Rule::unlisted_type,
                fmt::format("the product of vectors {} is not offered{} (VUID-RuntimeSpirv-"
                            "OpCooperativeVectorMatrixMulNV-10089)",
                            product.types, product.transposed ? " transposed" : "")};
}

std::optional<Breach> check_layout(const VectorProduct& product) {
  if (is_optimal(product.layout)) return std::nullopt;
  if (product.transposed) {
    return Breach{Rule::vector_layout,
                  fmt::format("a {} matrix cannot be transposed", product.layout)};
  }
  const Type type = product.types.matrix;
  if (!is_float(type) || size_of(type) > 1) return std::nullopt;
  return Breach{Rule::vector_layout,
                fmt::format("a matrix of {} needs an optimal layout, not {} (VUID-RuntimeSpirv-"
                            "OpCooperativeVectorMatrixMulNV-10090)",
                            type, product.layout)};
}

void require_aligned(const Context& context, VectorAccess access, const Memory& memory,
                     std::uint64_t start, std::uint64_t offset) {
  constexpr std::pair<std::uint32_t, std::string_view> rules[] = {
      {16, "LoadNV-10099"},
      {64, "MatrixMulNV-10097"},
      {16, "MatrixMulAddNV-10098"},
      {16, "ReduceSumAccumulateNV-10100"},
      {64, "OuterProductAccumulateNV-10101"}};
  const auto [alignment, id] = rules[static_cast<int>(access)];
  // A location counts from the allocation, so it includes the offset of a descriptor.
  const std::uint64_t excess = memory.location(start) % alignment;
  if (excess == 0 && offset % alignment == 0) return;
  context.report(
      Rule::misaligned,
      fmt::format("{} a multiple of {} (VUID-RuntimeSpirv-OpCooperativeVector{})",
                  excess != 0
                      ? fmt::format("the array in {} starts {} bytes past", memory.name(), excess)
                      : fmt::format("the offset {} into {} is not", offset, memory.name()),
                  alignment, id));
}

Elements multiply_vectors(Context& context, const VectorProduct& product, const Elements& inputs,
                          const Pointer& matrix, std::uint64_t stride,
                          const std::optional<Pointer>& bias) {
  const VectorTypes& types = product.types;
  const Capabilities& listed = context.profile().capabilities;
  context.enforce(check_layout(product));
  context.enforce(check_listed(listed, product));
  static const VectorForm unlisted{.summation = ExactSum{}};
  const VectorForm* found = listed.vectors.find_form(types, product.has_bias, product.transposed);
  const VectorForm& form = found ? *found : unlisted;

  const auto count = static_cast<std::uint32_t>(inputs.size() / product.input().length);
  const Shape shape{count, product.m, product.k};
  const Elements left = left_factor(context, form, product, inputs, count),
                 right = right_factor(context, product, matrix, stride);
  Elements sums = first_sums(context, form, product, bias, count);
  carry_undefined(left, right, shape, sums);
  mul_add(*form.summation, {left.type(), right.type(), types.result}, shape, left.bytes(),
          right.bytes(), sums.bytes(), sums.bytes());
  if (!is_float(types.result) || !context.options().classify) return sums;

  // Vulkan leaves the precision wholly to the device, so not even an exact sum is portable.
  context.depend_on(form.evidence, "the summation of a product of vectors");
  for (std::size_t i = 0; !fixes_nan(*form.summation) && i < sums.size(); ++i) {
    if (!sums.tolerance(i).undefined && std::isnan(to_double(types.result, sums.bits(i))))
      sums.set_tolerance(i, {.any_nan = true});
  }
  return sums;
}

}  // namespace coopref
