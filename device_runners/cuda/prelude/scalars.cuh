// Scalar types, their arithmetic and their conversions. All of the prelude is device code.

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using uint = unsigned;
using u64 = unsigned long long;
using s8 = signed char;
using s16 = short;
using s32 = int;
using f32 = float;
using f64 = double;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct tf32 {
  u32 bits;
};
struct e4m3 {
  u8 bits;
};
struct e5m2 {
  u8 bits;
};

template <class T, class U>
constexpr bool same = false;
template <class T>
constexpr bool same<T, T> = true;
template <class T>
constexpr bool is_integer =
    same<T, u8> || same<T, s8> || same<T, u16> || same<T, s16> || same<T, u32> || same<T, s32>;

template <class To, class From>
To bitcast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The low bytes of two words.
template <class T>
T from_words(u32 low, u32 high) {
  return bitcast<T>(u64(high) << 32 | low);
}

// The exact value, as a float if that can hold it.
inline float widen(f16 x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

template <class T>
auto widen(T x) {
  if constexpr (same<T, bf16>) {
    return __uint_as_float(u32(x.bits) << 16);
  } else if constexpr (same<T, tf32>) {
    return __uint_as_float(x.bits & ~0x1fffu);
  } else if constexpr (same<T, e4m3>) {
    u32 pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16(x.bits)));
    return widen(f16{u16(pair)});
  } else if constexpr (same<T, e5m2>) {
    return widen(f16{u16(x.bits << 8)});
  } else if constexpr (same<T, f64> || same<T, s32> || same<T, u32>) {
    return double(x);
  } else {
    return float(x);
  }
}

// Rounded to odd, a float rounds to any narrower format as the double itself would.
inline float round_to_odd(float x) { return x; }
inline float round_to_odd(double x) {
  const float cut = __double2float_rz(x);
  return __uint_as_float(__float_as_uint(cut) | (double(cut) != x));
}

template <class To, bool saturate = false, class From>
To convert(From from) {
  const auto x = widen(from);
  if constexpr (same<To, From>) {
    return from;
  } else if constexpr (is_integer<To> && is_integer<From>) {
    return To(from);
  } else if constexpr (is_integer<To> || same<To, f32> || same<To, f64>) {
    return To(x);
  } else if constexpr (same<To, bf16>) {
    // SPV_KHR_bfloat16 converts through binary32.
    bf16 to;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(to.bits) : "f"(float(x)));
    return to;
  } else if constexpr (same<To, f16>) {
    f16 to;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to.bits) : "f"(round_to_odd(x)));
    return to;
  } else if constexpr (same<To, tf32>) {
    // cvt.rna rounds ties away from zero, and only sm_90 has cvt.rn.
    const u32 bits = __float_as_uint(round_to_odd(x));
    return {x != x ? 0x7fffe000u : (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu};
  } else {
    // These always saturate; SPV_EXT_float8 overflows to NaN or infinity unless it is asked to.
    const float odd = round_to_odd(x);
    u16 pair;
    if constexpr (same<To, e4m3>) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(odd));
    } else {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(odd));
    }
    const bool overflows = same<To, e4m3> ? fabsf(odd) > 464 : fabsf(odd) >= 61440;
    return {u8(pair + (overflows && !saturate))};
  }
}

// Integers wrap, so they are computed unsigned. f16 has instructions of its own.
#define ARITHMETIC(name, symbol, instruction)                                           \
  template <class T>                                                                    \
  T name(T x, T y) {                                                                    \
    if constexpr (same<T, f16>) {                                                       \
      f16 z;                                                                            \
      asm(instruction ".rn.f16 %0, %1, %2;" : "=h"(z.bits) : "h"(x.bits), "h"(y.bits)); \
      return z;                                                                         \
    } else if constexpr (is_integer<T>) {                                               \
      return T(u32(x) symbol u32(y));                                                   \
    } else {                                                                            \
      return x symbol y;                                                                \
    }                                                                                   \
  }
ARITHMETIC(op_add, +, "add")
ARITHMETIC(op_subtract, -, "sub")
ARITHMETIC(op_multiply, *, "mul")

// A float has over twice the digits of f16, so rounding to it first changes no quotient.
template <class T>
T op_divide(T x, T y) {
  return T(x / y);
}
inline f16 op_divide(f16 x, f16 y) { return convert<f16>(widen(x) / widen(y)); }

template <class T>
T op_negate(T x) {
  if constexpr (same<T, f16>) {
    return {u16(x.bits ^ 0x8000)};
  } else if constexpr (is_integer<T>) {
    return T(0u - u32(x));
  } else {
    return -x;
  }
}

template <class T>
u32 op_less(T x, T y) {
  return x < y;
}
template <class T>
u32 op_equal(T x, T y) {
  return x == y;
}
inline u32 op_less(f16 x, f16 y) { return widen(x) < widen(y); }
inline u32 op_equal(f16 x, f16 y) { return widen(x) == widen(y); }
template <class T>
T op_minimum(T x, T y) {
  return op_less(y, x) ? y : x;
}
template <class T>
T op_maximum(T x, T y) {
  return op_less(x, y) ? y : x;
}
template <class T>
T op_remainder(T x, T y) {
  return T(x % y);
}
template <class T>
T op_and(T x, T y) {
  return T(x & y);
}
template <class T>
T op_or(T x, T y) {
  return T(x | y);
}
template <class T>
T op_xor(T x, T y) {
  return T(x ^ y);
}
template <class T>
T op_shift_left(T x, T y) {
  return T(u32(x) << (y & (8 * sizeof x - 1)));
}
template <class T>
T op_shift_right(T x, T y) {
  return T(x >> (y & (8 * sizeof x - 1)));
}
