#include "tests/numeric/reference.h"

#include <algorithm>
#include <span>

#include <boost/multiprecision/cpp_int.hpp>

namespace coopref::reference {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

constexpr int minus_infinity = -100000;  // an exponent below all others

/// An exact number, with IEEE's signed zeros, infinities and NaN.
struct Real {
  enum Kind { finite, infinite, nan };

  bool negative = false;
  Integer magnitude;  // times 2^scale
  int scale = 0;
  Kind kind = finite;

  bool is_zero() const { return kind == finite && magnitude == 0; }
  int lead() const {
    return magnitude == 0 ? minus_infinity : static_cast<int>(msb(magnitude)) + scale;
  }
  Integer in_units_of(int unit) const {
    return (negative ? -magnitude : magnitude) << (scale - unit);
  }
};

Real nan() { return {.kind = Real::nan}; }
Real infinity(bool negative) { return {.negative = negative, .kind = Real::infinite}; }
Real zero(bool negative = false) { return {.negative = negative}; }

Real operator*(const Real& x, const Real& y) {
  const Real::Kind kind = std::max(x.kind, y.kind);
  if (kind != Real::finite && (x.is_zero() || y.is_zero())) return nan();
  return {x.negative != y.negative, x.magnitude * y.magnitude, x.scale + y.scale, kind};
}

Real operator+(const Real& x, const Real& y) {
  if (x.kind == Real::infinite && y.kind == Real::infinite && x.negative != y.negative)
    return nan();
  if (x.kind != Real::finite || y.kind != Real::finite) return x.kind > y.kind ? x : y;
  if (x.is_zero() && y.is_zero()) return zero(x.negative && y.negative);
  if (x.is_zero() || y.is_zero()) return x.is_zero() ? y : x;
  const int unit = std::min(x.scale, y.scale);
  const Integer sum = x.in_units_of(unit) + y.in_units_of(unit);
  return {sum < 0, abs(sum), unit};
}

enum class Toward { zero, minus, nearest_even };

/// To a multiple of 2^unit.
Real quantize(const Real& x, int unit, Toward direction) {
  if (x.kind != Real::finite || x.is_zero() || x.scale >= unit) return x;
  const int dropped = unit - x.scale;
  Integer kept = x.magnitude >> dropped;
  const Integer rest = x.magnitude - (kept << dropped), half = Integer(1) << (dropped - 1);
  if (direction == Toward::minus && x.negative && rest != 0) ++kept;
  if (direction == Toward::nearest_even && (rest > half || (rest == half && bit_test(kept, 0))))
    ++kept;
  return {x.negative, kept, unit};
}

Real cut(const Real& x, int unit) { return quantize(x, unit, Toward::zero); }
Real down(const Real& x, int unit) { return quantize(x, unit, Toward::minus); }
Real positive_if_zero(const Real& x) { return x.is_zero() ? zero() : x; }

struct Encoding {
  int exponent_bits, fraction_bits, emin;
  Bits largest;  // the code of the largest finite value
  bool has_infinity;
  std::optional<Bits> nan;
  int padding = 0;

  Bits sign() const { return Bits{1} << (exponent_bits + fraction_bits); }
  bool has_negative_zero() const { return nan != sign(); }
};

Encoding encoding(Type type) {
  switch (type) {
    case Type::f64:
      return {11, 52, -1022, 0x7FEFFFFFFFFFFFFF, true, 0x7FFFFFFFFFFFFFFF};
    case Type::f32:
      return {8, 23, -126, 0x7F7FFFFF, true, 0x7FFFFFFF};
    case Type::tf32:
      return {8, 10, -126, 0x3FBFF, true, 0x3FFFF, 13};
    case Type::f16:
      return {5, 10, -14, 0x7BFF, true, 0x7FFF};
    case Type::bf16:
      return {8, 7, -126, 0x7F7F, true, 0x7FFF};
    case Type::e4m3:
      return {4, 3, -6, 0x7E, false, 0x7F};
    case Type::e5m2:
      return {5, 2, -14, 0x7B, true, 0x7F};
    case Type::e4m3fnuz:
      return {4, 3, -7, 0x7F, false, 0x80};
    case Type::e5m2fnuz:
      return {5, 2, -15, 0x7F, false, 0x80};
    case Type::e3m2:
      return {3, 2, -2, 0x1F, false};
    case Type::e2m3:
      return {2, 3, 0, 0x1F, false};
    case Type::e2m1:
      return {2, 1, 0, 0x7, false};
    default:
      throw std::logic_error("no float type");
  }
}

Real decode(Type type, Bits bits) {
  const Encoding format = encoding(type);
  bits >>= format.padding;
  const bool negative = bits >= format.sign();
  const Bits code = bits % format.sign(), one = Bits{1} << format.fraction_bits;
  if (format.has_infinity && code == format.largest + 1) return infinity(negative);
  if (code > format.largest || bits == format.nan) return nan();
  const int field = static_cast<int>(code / one);
  if (field == 0) return {negative, code, format.emin - format.fraction_bits};
  return {negative, one + code % one, format.emin + field - 1 - format.fraction_bits};
}

/// e(x), or minus infinity for a zero.
int exponent(Type type, const Real& x) {
  return x.magnitude == 0 ? minus_infinity : std::max(x.lead(), encoding(type).emin);
}

/// `x` has no more bits than the type holds, but may be too large for it.
Bits encode(Type type, const Real& x, bool saturate = false) {
  const Encoding format = encoding(type);
  const Bits sign = x.negative ? format.sign() : 0;
  if (x.kind == Real::nan) return format.nan.value_or(format.largest) << format.padding;
  if (x.is_zero()) return (format.has_negative_zero() ? sign : 0) << format.padding;
  Integer code = format.largest + 1;
  if (x.kind == Real::finite) {
    const int e = exponent(type, x), shift = x.scale - (e - format.fraction_bits);
    code = (Integer(e - format.emin) << format.fraction_bits) +
           (shift >= 0 ? x.magnitude << shift : x.magnitude >> -shift);
  }
  if (code <= format.largest) return (sign | static_cast<Bits>(code)) << format.padding;
  if (!format.nan || (saturate && x.kind == Real::finite))
    return (sign | format.largest) << format.padding;
  return (sign | (format.has_infinity ? format.largest + 1 : *format.nan)) << format.padding;
}

/// Overflows to infinity in either direction.
Real round(Type type, const Real& x, Toward direction = Toward::nearest_even) {
  const int unit = exponent(type, x) - encoding(type).fraction_bits;
  return decode(type, encode(type, quantize(x, unit, direction)));
}

struct Term {
  Real a, b;
  int scale_exponent = 0;  // of both block scales, which a and b are already multiplied by
  int exponent;            // e(a) + e(b) + scale_exponent; very low for a zero product

  Real value() const { return a * b; }
};
using Terms = std::span<const Term>;

Real sum_of(Terms terms, Real sum = zero(true)) {
  for (const Term& term : terms) sum = sum + term.value();
  return sum;
}

int top_exponent(Terms terms) {
  int top = minus_infinity;
  for (const Term& term : terms) top = std::max(top, term.exponent);
  return top;
}

std::vector<Term> every_other(Terms terms, std::size_t width, std::size_t which) {
  std::vector<Term> some;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (k / width % 2 == which) some.push_back(terms[k]);
  }
  return some;
}

/// The rules, each for one block.
class Unit {
 public:
  explicit Unit(MulAddTypes types) : types_(types), type_(types.accumulator) {}

  Bits operator()(const ExactSum&, Terms terms, Bits c) const {
    return encode(type_, round(type_, sum_of(terms, decode(type_, c))));
  }

  Bits operator()(const RoundedSum& rule, Terms terms, Bits c) const {
    const auto flushed = [&](const Real& x) {
      const bool subnormal = x.kind == Real::finite && x.lead() < encoding(type_).emin;
      return rule.flush_subnormals && subnormal ? zero(x.negative) : x;
    };
    const auto input = [&](Type type, const Real& x) {
      const bool subnormal = x.magnitude != 0 && x.lead() < encoding(type).emin;
      return rule.zero_subnormal_inputs && subnormal ? zero() : flushed(x);
    };
    const auto rounded = [&](const Real& x) { return flushed(round(type_, x)); };
    std::vector<Real> p;
    for (const Term& term : terms)
      p.push_back(rounded(input(types_.a, term.a) * input(types_.b, term.b)));
    if (rule.order == RoundedSum::Order::pairwise && p.size() == 4)
      p = {rounded(p[0] + p[1]), rounded(p[2] + p[3])};
    Real sum = zero(true);
    for (const Real& product : p) sum = rounded(sum + product);
    return encode(type_, rounded(sum + input(type_, decode(type_, c))));
  }

  Bits operator()(const AlignedSum& rule, Terms terms, Bits c_bits) const {
    const Real c = decode(type_, c_bits);
    if (const Real all = sum_of(terms, c); all.kind != Real::finite) return encode(type_, all);

    int top = std::max(exponent(type_, c), rule.exponent_floor.value_or(minus_infinity));
    for (const Term& term : terms) {
      if (!term.value().is_zero())
        top = std::max(top, rule.run ? term.scale_exponent : term.exponent);
    }
    Real sum = cut(c, top - rule.fraction_bits);
    const std::size_t run = rule.run.value_or(1);
    for (std::size_t k = 0; k < terms.size(); k += run) {
      sum = sum + cut(sum_of(terms.subspan(k, std::min(run, terms.size() - k))),
                      top - rule.fraction_bits);
    }
    const Toward direction =
        rule.rounding == Rounding::toward_zero ? Toward::zero : Toward::nearest_even;
    if (rule.result_fraction_bits)
      sum = quantize(sum, exponent(type_, sum) - *rule.result_fraction_bits, direction);
    return encode(type_, positive_if_zero(round(type_, sum, direction)));
  }

  Bits operator()(const WidenedSum& rule, Terms terms, Bits c) const {
    Bits sum = 0;
    for (const std::size_t half : {0, 1}) {
      std::vector<Term> some = every_other(terms, 2, half);
      for (Term& term : some)
        term.exponent = exponent(Type::f16, term.a) + exponent(Type::f16, term.b);
      sum = (*this)(rule.half, some, sum);
    }
    return encode(type_, round(type_, decode(type_, sum) + decode(type_, c)));
  }

  Bits operator()(const Cdna3Sum& rule, Terms terms, Bits c_bits) const {
    Real c = decode(type_, c_bits), all = c;
    for (const Term& term : terms) {
      const Real product = term.value();
      all =
          all + (product.kind == Real::finite && product.lead() >= 128 ? infinity(product.negative)
                                                                       : product);
    }
    if (all.kind != Real::finite) return all.kind == Real::nan ? 0xFFC00000 : encode(type_, all);

    const auto aligned = [](Terms some) {
      Real sum;
      for (const Term& term : some) sum = sum + cut(term.value(), top_exponent(some) - 24);
      return sum;
    };
    const int ep = top_exponent(terms);
    const Real p = rule.split_even_odd ? down(aligned(every_other(terms, 1, 0)), ep - 24) +
                                             down(aligned(every_other(terms, 1, 1)), ep - 24)
                                       : aligned(terms);
    const int ec = std::max(c.lead(), -126), e = std::max(ep, ec);
    if (rule.split_even_odd && ec < e - 25) c = zero();
    Real t = down(p, e - 32) + down(c, e - 24);
    t = down(t, std::max(t.lead(), -126) - 31);
    return encode(type_, round(type_, positive_if_zero(t)));
  }

  Bits operator()(const Rdna3Sum&, Terms block, Bits c_bits) const {
    const auto flushed = [](const Real& x) {
      return x.kind == Real::finite && x.lead() < -126 ? zero(x.negative) : x;
    };
    std::vector<Term> terms(block.begin(), block.end());
    terms.resize(2);
    for (Term& term : terms) {
      term.a = flushed(term.a);
      term.b = flushed(term.b);
    }
    if (const auto special = rdna_special(terms, c_bits)) return *special;

    const Real c = flushed(decode(type_, c_bits));
    int g = std::max(c.lead(), type_ == Type::f16 ? -14 : minus_infinity) - 26;
    for (const Term& term : terms) {
      if (!term.value().is_zero()) g = std::max({g, term.exponent - 24, term.value().lead() - 26});
    }
    if (c.is_zero() && terms[0].value().is_zero() && terms[1].value().is_zero()) return 0;

    Integer total;
    for (const Real& t : {c, terms[0].value(), terms[1].value()}) {
      const Integer n = t.is_zero() ? 0 : abs(cut(t, g).in_units_of(g));
      total += t.negative == c.negative ? n : -n - 1;
    }
    Real sum{(total < 0) != c.negative, abs(total), g};
    if (type_ != Type::f16) sum = flushed(quantize(sum, sum.lead() - 23, Toward::nearest_even));
    return rdna_result(sum);
  }

  Bits operator()(const Rdna4Sum& rule, Terms block, Bits c) const {
    const std::size_t group = rule.group;
    std::vector<Term> terms(block.begin(), block.end());
    terms.resize(2 * group * rule.steps.size(), {.exponent = minus_infinity});
    for (const int first : rule.steps) c = rdna4_step(Terms(terms).subspan(first, 2 * group), c);
    return c;
  }

 private:
  Bits rdna4_step(Terms terms, Bits c_bits) const {
    if (const auto special = rdna_special(terms, c_bits)) return *special;
    const Real c = decode(type_, c_bits);
    const int emin = encoding(type_).emin;
    const int g = std::max(top_exponent(terms) - 24, std::max(c.lead(), emin) - 26);
    Real sum = c.lead() < g && g > emin ? zero() : down(c, g);
    for (const Terms group : {terms.first(terms.size() / 2), terms.last(terms.size() / 2)}) {
      Real part;
      for (const Term& term : group) part = part + down(term.value(), top_exponent(group) - 24);
      sum = sum + down(part, g);
    }
    return rdna_result(sum);
  }

  std::optional<Bits> rdna_special(Terms terms, Bits c_bits) const {
    const auto by_type = [&](Bits f32, Bits f16, Bits bf16) {
      return type_ == Type::f32 ? f32 : type_ == Type::f16 ? f16 : bf16;
    };
    const Bits operand_nan = by_type(0xFFC00A3D, 0xFE3D, 0xFFFD);
    const bool fp8 = encoding(types_.a).fraction_bits <= 3;
    const Bits invalid = fp8 ? operand_nan : by_type(0xFFC00000, 0xFE00, 0xFFC0);
    const Real c = decode(type_, c_bits), all = sum_of(terms, c);
    if (all.kind == Real::finite) return std::nullopt;
    for (const Term& term : terms) {
      if (term.a.kind == Real::nan || term.b.kind == Real::nan) return operand_nan;
    }
    if (sum_of(terms).kind == Real::nan) return invalid;
    if (c.kind == Real::nan) return c_bits | by_type(0x400000, 0x200, 0x40);
    return all.kind == Real::nan ? invalid : encode(type_, all);
  }

  Bits rdna_result(const Real& sum) const {
    const Real rounded = round(type_ == Type::f16 ? Type::f16 : Type::f32, sum);
    return encode(type_, positive_if_zero(round(type_, rounded, Toward::zero)));
  }

  MulAddTypes types_;
  Type type_;
};

std::size_t length(const ExactSum& rule) { return rule.block.value_or(INT32_MAX); }
std::size_t length(const WidenedSum& rule) { return 2 * rule.half.block; }
std::size_t length(const Rdna3Sum&) { return 2; }
std::size_t length(const Rdna4Sum& rule) { return 2 * rule.steps.size() * rule.group; }
std::size_t length(const auto& rule) { return rule.block; }

/// Returns the scale's exponent.
int apply_scale(Real& x, ScaleType type, Bits code) {
  if (type == ScaleType::ue4m3) {
    const Real scale = decode(Type::e4m3, code % 128);
    x = x * scale;
    return exponent(Type::e4m3, scale);
  }
  x = x * (code == 255 ? nan() : Real{false, 1, static_cast<int>(code) - 127});
  return static_cast<int>(code) - 127;
}

Bits integer_result(const Dot& dot) {
  const auto width = [](Type type) { return std::stoi(std::string(name_of(type).substr(1))); };
  const auto value = [&](Type type, Bits bits) {
    const bool negative = name_of(type)[0] == 's' && bits >> (width(type) - 1) == 1;
    return negative ? bits - (Integer(1) << width(type)) : Integer(bits);
  };
  Integer sum = value(dot.types.accumulator, dot.c);
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    sum += value(dot.types.a, dot.a[k]) * value(dot.types.b, dot.b[k]);
  }
  const Integer modulus = Integer(1) << width(dot.types.accumulator);
  return static_cast<Bits>((sum % modulus + modulus) % modulus);
}

}  // namespace

Bits result(const Summation& summation, const Dot& dot) {
  if (dot.types.accumulator >= Type::s32) return integer_result(dot);
  std::vector<Term> terms;
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    Term term{decode(dot.types.a, dot.a[k]), decode(dot.types.b, dot.b[k])};
    term.exponent = exponent(dot.types.a, term.a) + exponent(dot.types.b, term.b);
    if (const auto scaling = dot.scaling) {
      term.scale_exponent = apply_scale(term.a, scaling->type, dot.a_scales[k / scaling->size]) +
                            apply_scale(term.b, scaling->type, dot.b_scales[k / scaling->size]);
      term.exponent += term.scale_exponent;
    }
    terms.push_back(term);
  }
  const auto chain = [&](const auto& rule) {
    Bits c = dot.c;
    for (std::size_t k = 0; k < terms.size(); k += length(rule)) {
      c = Unit(dot.types)(rule, Terms(terms).subspan(k, std::min(length(rule), terms.size() - k)),
                          c);
    }
    return c;
  };
  return std::visit(chain, summation);
}

Bits convert(Type from, Bits bits, Type to, Rounding rounding) {
  const Real x = decode(from, bits);
  const bool toward_zero = rounding == Rounding::toward_zero;
  const int unit = exponent(to, x) - encoding(to).fraction_bits;
  return encode(to, quantize(x, unit, toward_zero ? Toward::zero : Toward::nearest_even),
                toward_zero);
}

}  // namespace coopref::reference
