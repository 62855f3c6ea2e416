#include "emulator/numeric/hard_inputs.h"

#include <cmath>
#include <random>

namespace coopref {
namespace {

class Drawer {
 public:
  Drawer(Hardship hardship, std::uint64_t seed) : hardship_(hardship), random_(seed) {}

  /// Values around 2^centre, unless the hardship has a range of its own.
  Bytes array(Type type, std::size_t count, int centre) {
    Bytes bytes(count * size_of(type));
    for (std::size_t at = 0; at < bytes.size(); at += size_of(type)) {
      const Bits bits = is_float(type) ? value(type, centre) : integer(type);
      write_bits(&bytes[at], size_of(type), bits);
    }
    return bytes;
  }

  /// The standard's distributions differ between libraries; its engines do not.
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

 private:
  Bits integer(Type type) {
    const Format& format = format_of(type);
    if (hardship_ != Hardship::huge) return random_() & format.mask();
    return (format.sign_bit() * between(1, 2) - between(0, 1)) & format.mask();
  }

  Bits value(Type type, int centre) {
    const Format& format = format_of(type);
    const Bits sign = format.sign_bit() * between(0, 1);
    switch (hardship_) {
      case Hardship::near_one:
      case Hardship::cancelling:
        return around(type, centre, 2);
      case Hardship::any_finite:
        return around(type, 0, format.max_exponent() + format.fraction_bits);
      case Hardship::sparse:
        return between(0, 3) == 0 ? around(type, centre, 12) : from_double(type, sign ? -0.0 : 0.0);
      case Hardship::specials:
        if (between(0, 39) != 0) return around(type, centre, 3);
        if (between(0, 2) == 0) return around(type, format.min_exponent() - 2, 2);
        if (between(0, 1) == 0) return from_double(type, sign ? -HUGE_VAL : HUGE_VAL);
        if (format.specials != Format::Specials::ieee) return default_nan(type);
        return sign | from_double(type, INFINITY) | (random_() & (format.sign_bit() - 1));
      case Hardship::one_sign:
        return from_double(type, std::ldexp(2 - fraction() / 16, centre), Rounding::toward_zero);
      case Hardship::few_bits: {
        const double significand = 1 + power_of_two(-between(0, format.fraction_bits + 1));
        return from_double(type, std::ldexp(sign ? -significand : significand, -between(0, 13)),
                           Rounding::toward_zero);
      }
      default:
        return around(type, centre, 6);
    }
  }

  Bits around(Type type, int centre, int spread) {
    const double significand = 1 + fraction();
    const int exponent =
        std::min(centre + between(-spread, spread), format_of(type).max_exponent());
    const double magnitude = std::ldexp(significand, exponent);
    const Bits bits =
        from_double(type, between(0, 1) ? magnitude : -magnitude, Rounding::toward_zero);
    return bits | (random_() & ((Bits{1} << format_of(type).unused_bits()) - 1));
  }

  double fraction() { return static_cast<double>(random_() >> 12) * 0x1p-52; }

  Hardship hardship_;
  std::mt19937_64 random_;
};

/// Makes each odd product the negative of the one before it, but for the last bit of a.
void cancel_pairs(MulAddInputs& inputs, MulAddTypes types, Shape shape, Drawer& draw) {
  const std::size_t a_size = size_of(types.a), b_row = shape.n * size_of(types.b);
  for (std::size_t k = 1; k < shape.k; k += 2) {
    std::copy_n(&inputs.b[(k - 1) * b_row], b_row, &inputs.b[k * b_row]);
    for (std::size_t row = 0; row < shape.m; ++row) {
      std::uint8_t* a = &inputs.a[(row * shape.k + k) * a_size];
      const Bits negative =
          from_double(types.a, -to_double(types.a, read_bits(a - a_size, a_size)));
      write_bits(a, a_size,
                 negative ^ (Bits{draw.between(0, 3) == 0} << format_of(types.a).unused_bits()));
    }
  }
}

/// Keeps a few small products, and puts two large ones that cancel before them.
void bury(MulAddInputs& inputs, MulAddTypes types, Shape shape) {
  const auto large = [](Type type) {
    return power_of_two(std::min(format_of(type).max_exponent(), 8));
  };
  const std::size_t a_size = size_of(types.a), b_size = size_of(types.b);
  for (std::size_t i = 0; i < shape.m * shape.k; ++i) {
    const std::size_t k = i % shape.k;
    const double value = k == 0 ? large(types.a) : k == 1 ? -large(types.a) : 0;
    if (k != 2 && k != 4) write_bits(&inputs.a[i * a_size], a_size, from_double(types.a, value));
  }
  for (std::size_t i = 0; i < 2 * shape.n; ++i)
    write_bits(&inputs.b[i * b_size], b_size, from_double(types.b, large(types.b)));
}

/// Whether the second product still moves the result shows a unit's exponent floor. The first row
/// has no products, and shows what becomes of a subnormal c.
MulAddInputs faint_inputs(MulAddTypes types, Shape shape, Drawer& draw) {
  const Format& sum = format_of(types.accumulator);
  const int least = sum.min_exponent() - sum.fraction_bits;
  MulAddInputs inputs{Bytes(shape.m * shape.k * size_of(types.a)),
                      Bytes(shape.k * shape.n * size_of(types.b)),
                      Bytes(shape.m * shape.n * size_of(types.accumulator))};
  const auto set = [](Bytes& array, Type type, std::size_t index, double sign, int exponent) {
    write_bits(&array[index * size_of(type)], size_of(type),
               from_double(type, std::ldexp(sign, exponent)));
  };
  for (std::size_t row = 1; row < shape.m; ++row) {
    set(inputs.a, types.a, row * shape.k, 1, least / 2);
    set(inputs.a, types.a, row * shape.k + 1, row % 2 ? -1 : 1, least / 2 - draw.between(0, 12));
  }
  const int depth = draw.between(0, 1) ? 12 : 3;
  for (std::size_t column = 0; column < shape.n; ++column) {
    set(inputs.c, types.accumulator, column, column % 2 ? -1 : 1,
        least + draw.between(0, sum.fraction_bits));
    set(inputs.b, types.b, column, 1, least - least / 2 - static_cast<int>(column % 2));
    set(inputs.b, types.b, shape.n + column, 1, least / 2 - depth + draw.between(0, 3));
  }
  return inputs;
}

}  // namespace

MulAddInputs hard_inputs(MulAddTypes types, Shape shape, Hardship hardship, std::uint64_t seed) {
  Drawer draw(hardship, seed);
  if (hardship == Hardship::faint && is_float(types.a) && shape.k >= 2)
    return faint_inputs(types, shape, draw);
  const auto centre = [&](Type type, int share) {
    if (!is_float(type)) return 0;
    const Format &own = format_of(type), &sum = format_of(types.accumulator);
    if (hardship == Hardship::huge)
      return std::min(sum.max_exponent() / share - 4, own.max_exponent());
    if (hardship == Hardship::buried) return std::max(-8 / share, own.min_exponent());
    if (hardship != Hardship::tiny) return 0;
    return std::max((sum.min_exponent() - draw.between(0, 24)) / share, own.min_exponent());
  };
  MulAddInputs inputs;
  inputs.a = draw.array(types.a, shape.m * shape.k, centre(types.a, 2));
  inputs.b = draw.array(types.b, shape.k * shape.n, centre(types.b, 2));
  const bool cancelling = hardship == Hardship::cancelling && is_float(types.a);
  inputs.c = draw.array(types.accumulator, shape.m * shape.n,
                        cancelling ? -draw.between(0, 30) : centre(types.accumulator, 1));
  if (cancelling) cancel_pairs(inputs, types, shape, draw);
  if (hardship == Hardship::buried && is_float(types.a) && shape.k >= 2) bury(inputs, types, shape);
  // An exponent floor shows only where c is zero.
  if (hardship == Hardship::tiny)
    std::fill_n(inputs.c.begin(), shape.m / 2 * shape.n * size_of(types.accumulator), 0);
  return inputs;
}

}  // namespace coopref
