#include "conformance/generator/domain.h"

#include <cmath>

#include "emulator/matrix/exactness.h"

namespace coopref::generator {
namespace {

/// Uniform bits alone would make nearly every sum a NaN or the largest of its terms.
enum class Style : std::uint8_t { all_bits, near_one, medium, tiny, huge, sparse, specials };

Style some_style(Choices& choices) {
  using enum Style;
  return choices.weighted<Style>({{15, all_bits},
                                  {25, near_one},
                                  {28, medium},
                                  {12, tiny},
                                  {6, huge},
                                  {7, sparse},
                                  {7, specials}});
}

Bits draw_float(Choices& choices, Type type, Style style) {
  const Format& format = format_of(type);
  const Bits bits = choices.word() & format.mask();
  const int shift = format.fraction_bits + format.unused_bits();
  const std::uint32_t top = (1U << format.exponent_bits) - 1;
  const auto bias = static_cast<std::uint32_t>(format.bias);
  const auto with_exponent = [&](std::uint32_t low, std::uint32_t high) {
    return (bits & ~(Bits{top} << shift)) | Bits{choices.between(low, high)} << shift;
  };
  const std::uint32_t spread = std::min(bias - 1, 12U) / 2;
  switch (style) {
    case Style::all_bits:
      return bits;
    case Style::near_one:
      return with_exponent(bias - 1, bias);
    case Style::medium:
      return with_exponent(bias - spread, bias + spread);
    case Style::tiny:
      return with_exponent(0, 2);
    case Style::huge:
      return with_exponent(top - 3, top - 1);
    case Style::sparse:
      return choices.percent(70) ? bits & format.sign_bit() : with_exponent(bias - spread, bias);
    case Style::specials:
      break;
  }
  if (!choices.percent(6)) return with_exponent(bias - spread, bias + spread);
  const Bits infinity = Bits{top} << shift;
  const Bits unit = Bits{1} << format.unused_bits();
  return (bits & format.sign_bit()) | choices.one_of<Bits>({0, unit, infinity - unit, infinity,
                                                            infinity + unit, bits | infinity});
}

Bits draw_integer(Choices& choices, Type type, Style style) {
  const Format& format = format_of(type);
  const Bits bits = choices.word() & format.mask();
  if (style != Style::tiny && style != Style::huge && style != Style::specials) return bits;
  // Close to where the type wraps: at 0, or at the sign bit.
  const Bits distance = bits >> choices.between(format.width / 2, format.width - 1);
  return ((style == Style::tiny ? 0 : format.sign_bit()) + (bits & 1 ? distance : ~distance)) &
         format.mask();
}

Bits draw_in_style(Choices& choices, Type type, const Domain& domain, Style style) {
  const Bits mask = format_of(type).mask();
  switch (domain.kind) {
    case Domain::Kind::any:
      return is_float(type) ? draw_float(choices, type, style) : draw_integer(choices, type, style);
    case Domain::Kind::ordinary:
      return draw_float(choices, type, Style::medium);
    case Domain::Kind::divisor: {
      const double sign = choices.percent(50) ? 1 : -1;
      if (is_float(type))
        return from_double(type, sign * power_of_two(static_cast<int>(choices.below(13)) - 6));
      const Bits magnitude = choices.scaled(2, static_cast<std::uint32_t>(mask >> 1));
      return (sign < 0 && is_signed_integer(type) ? -magnitude : magnitude) & mask;
    }
    case Domain::Kind::grid:
      break;
  }
  const std::int64_t low = domain.nonnegative ? 0 : -std::int64_t{domain.limit};
  const std::int64_t n = low + choices.below(domain.limit - low + 1);
  if (!is_float(type)) return static_cast<Bits>(n) & mask;
  return from_double(type,
                     static_cast<double>(n) * power_of_two(-static_cast<int>(domain.fraction)));
}

}  // namespace

bool Domain::contains(const Domain& other) const {
  if (kind != Kind::grid) return kind == Kind::any || kind == other.kind;
  return other.kind == Kind::grid && other.fraction <= fraction &&
         std::uint64_t{other.limit} << (fraction - other.fraction) <= limit &&
         other.nonnegative >= nonnegative && other.error_free >= error_free;
}

Domain Domain::share(std::uint32_t count) const {
  Domain part = *this;
  part.limit /= count;
  return part;
}

Domain Domain::within(Type type) const {
  if (kind != Kind::grid) return *this;
  Domain held = *this;
  if (is_float(type)) {
    held.limit = std::min(limit, (2U << std::min(format_of(type).fraction_bits, 29)) - 1);
    return held;
  }
  held.limit = std::min(limit >> fraction, static_cast<std::uint32_t>(format_of(type).mask() >> 1));
  held.fraction = 0;
  held.nonnegative = nonnegative || !is_signed_integer(type);
  return held;
}

Domain some_grid(Choices& choices, Type type) {
  const std::uint32_t fraction = is_float(type) && choices.percent(40) ? choices.between(1, 4) : 0;
  return Domain{Domain::Kind::grid, (1U << 30) - 1, fraction}.within(type);
}

DomainPair factors(Choices& choices, const Domain& product, Type left, Type right) {
  Domain x = product, y = product;
  x.fraction = choices.between(0, product.fraction);
  y.fraction -= x.fraction;
  x.limit = std::max(static_cast<std::uint32_t>(std::sqrt(product.limit)), 1U);
  x = x.within(left);
  y.limit /= x.limit;
  return {x, y.within(right)};
}

std::optional<DomainPair> operands_for(Choices& choices, Operator op, Type type,
                                       const Domain& result) {
  if (result.only_moved() || !has_arithmetic(type)) return std::nullopt;
  if (op == Operator::divide || op == Operator::remainder) {
    if (result.kind == Domain::Kind::grid) return std::nullopt;
    return DomainPair{result, {Domain::Kind::divisor}};
  }
  if (result.kind == Domain::Kind::any || op == Operator::minimum || op == Operator::maximum) {
    return DomainPair{result, result};
  }
  if (result.limit < 4) return std::nullopt;
  if (op == Operator::multiply) return factors(choices, result, type, type);
  if (op == Operator::add || (op == Operator::subtract && !result.nonnegative)) {
    return DomainPair{result.share(2), result.share(2)};
  }
  return std::nullopt;
}

Domain source_for(Choices& choices, Type from, Type to, const Domain& result, bool exact) {
  const bool truncates = is_float(from) && !is_float(to);
  const bool rounds = is_float(to) && from != to;
  if (result.kind != Domain::Kind::grid && !truncates && !(rounds && exact)) return result;
  Domain source = result.kind == Domain::Kind::grid ? result : some_grid(choices, to);
  if (truncates) {
    source.fraction = choices.below(3);
    source.error_free = true;
  }
  return source.within(from);
}

Bits draw(Choices& choices, Type type, const Domain& domain) {
  return draw_in_style(choices, type, domain, some_style(choices));
}

void draw(Choices& choices, Type type, const Domain& domain,
          std::span<const std::span<std::uint8_t>> lines) {
  const Style style = some_style(choices);
  const std::uint32_t size = size_of(type);
  for (const auto line : lines) {
    for (std::size_t at = 0; at < line.size(); at += size) {
      write_bits(&line[at], size, draw_in_style(choices, type, domain, style));
    }
  }
}

}  // namespace coopref::generator
