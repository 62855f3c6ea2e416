#include "emulator/numeric/mul_add.h"

#include "emulator/numeric/product.h"

namespace coopref {
namespace {

bool is_defined(const Summation& summation, MulAddTypes types) {
  const auto [a, b, accumulator] = types;
  if (is_float(a) != is_float(accumulator) || is_float(b) != is_float(accumulator)) return false;
  if (std::holds_alternative<ExactSum>(summation)) return true;
  if (a == Type::f64 || b == Type::f64) return false;
  if (accumulator == Type::f32) return true;
  if (std::holds_alternative<RoundedSum>(summation)) {
    // The kernel multiplies in f32, so a product must be exact there to be rounded only once.
    return accumulator == Type::f16 && format_of(a).exponent_bits <= 5 &&
           format_of(b).exponent_bits <= 5;
  }
  if (std::holds_alternative<Cdna3Sum>(summation)) return false;
  return accumulator == Type::f16 || accumulator == Type::bf16;
}

}  // namespace

std::string format_as(MulAddTypes types) {
  return fmt::format("{},{},{}", types.a, types.b, types.accumulator);
}

void check_supported(const Summation& summation, MulAddTypes types) {
  if (!is_defined(summation, types)) {
    throw Unsupported(fmt::format("the summation rule is not defined for {}", types));
  }
}

void check_supported(const Summation& summation, Scaling scaling) {
  const auto* aligned = std::get_if<AlignedSum>(&summation);
  const bool whole_scales =
      aligned && aligned->block % scaling.size == 0 && scaling.size % aligned->run.value_or(1) == 0;
  if (!whole_scales && summation != Summation(ExactSum{})) {
    throw Unsupported(fmt::format("the summation rule is not defined for {} scales", scaling));
  }
}

void mul_add(const Summation& summation, MulAddTypes types, Shape shape,
             std::span<const std::uint8_t> a, std::span<const std::uint8_t> b,
             std::span<const std::uint8_t> c, std::span<std::uint8_t> d,
             std::span<const std::uint8_t> kept) {
  check_supported(summation, types);
  multiply(summation, {.types = types,
                       .m = shape.m,
                       .n = shape.n,
                       .k = shape.k,
                       .a = {a.data(), shape.k, size_of(types.a)},
                       .b = {b.data(), shape.n, size_of(types.b)},
                       .c = {c.data(), shape.n, size_of(types.accumulator)},
                       .d = {d.data(), shape.n, size_of(types.accumulator)},
                       .kept = {kept.empty() ? nullptr : kept.data(), shape.k}});
}

}  // namespace coopref
