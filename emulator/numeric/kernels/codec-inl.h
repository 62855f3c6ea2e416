// Raw bits to vector lanes and back. Float lanes hold values, and integer lanes two's complements.
#if defined(COOPREF_KERNELS_CODEC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_CODEC_INL_H
#undef COOPREF_KERNELS_CODEC_INL_H
#else
#define COOPREF_KERNELS_CODEC_INL_H
#endif

#include <algorithm>
#include <cstring>
#include <optional>

#include "emulator/numeric/format.h"
#include "emulator/numeric/kernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

template <Type Known>
inline constexpr std::integral_constant<Type, Known> known;

/// Calls `work(type)`, with a constant for the common types, so that its loops hold no branches
/// on the type.
template <class T, class Work>
HWY_INLINE void specialize(Type type, Work work) {
  if constexpr (std::is_integral_v<T>) {
    if (type == Type::s8) return work(known<Type::s8>);
  } else if constexpr (sizeof(T) == 4) {
    if (type == Type::f32) return work(known<Type::f32>);
    if (type == Type::f16) return work(known<Type::f16>);
    if (type == Type::bf16) return work(known<Type::bf16>);
  }
  work(type);
}

/// Reads elements of one type into lanes of type T.
template <class T>
class Decoder {
 public:
  HWY_INLINE explicit Decoder(Type type)
      : type_(type),
        format_(format_of(type)),
        size_(size_of(type)),
        smallest_(
            static_cast<float>(power_of_two(format_.min_exponent() - format_.fraction_bits))) {}

  HWY_INLINE Vector<T> operator()(const std::uint8_t* from) const {
    const hn::ScalableTag<T> tag;
    if constexpr (std::is_integral_v<T>) {
      const int spare = 32 - format_.width;
      const Words high = hn::ShiftLeftSame(load(from), spare);
      return is_signed_integer(type_) ? hn::ShiftRightSame(as<T>(high), spare)
                                      : as<T>(hn::ShiftRightSame(high, spare));
    } else if constexpr (sizeof(T) == 4) {
      return to_f32(from);
    } else {
      if (type_ == Type::f64) return as<T>(hn::LoadU(hn::ScalableTag<std::uint8_t>(), from));
      return hn::PromoteTo(tag, to_f32(from));
    }
  }

  /// Reads no more than `count` elements. The other lanes are zero.
  HWY_INLINE Vector<T> operator()(const std::uint8_t* from, int count) const {
    std::uint8_t padded[sizeof(Vector<T>)] = {};
    std::memcpy(padded, from, std::min(count, lanes<T>) * size_);
    return (*this)(padded);
  }

 private:
  template <class U>
  using Tag = hn::Rebind<U, hn::ScalableTag<T>>;
  using Words = hn::Vec<Tag<std::uint32_t>>;

  static HWY_INLINE Words word(Bits bits) { return hn::Set(Tag<std::uint32_t>(), bits); }

  template <class U>
  static HWY_INLINE hn::Vec<Tag<U>> load_unaligned(const std::uint8_t* from) {
    return hn::BitCast(Tag<U>(), hn::LoadU(hn::Repartition<std::uint8_t, Tag<U>>(), from));
  }

  HWY_INLINE Words load(const std::uint8_t* from) const {
    const Tag<std::uint32_t> words;
    if (size_ == 2) return hn::PromoteTo(words, load_unaligned<std::uint16_t>(from));
    if (size_ == 1) return hn::PromoteTo(words, load_unaligned<std::uint8_t>(from));
    return load_unaligned<std::uint32_t>(from);
  }

  /// Every narrower float is an f32. A NaN keeps its payload, in the top bits.
  HWY_INLINE hn::Vec<Tag<float>> to_f32(const std::uint8_t* from) const {
    const Tag<float> floats;
    const Tag<std::int32_t> ints;
    if (native_f16 && type_ == Type::f16)
      return hn::PromoteTo(floats, load_unaligned<hwy::float16_t>(from));
    const Words bits = load(from), high = hn::ShiftLeftSame(bits, 32 - format_.width);
    if (format_.exponent_bits == 8) {
      return hn::BitCast(floats, high & word(~0U << (23 - format_.fraction_bits)));
    }
    const auto code = hn::BitCast(ints, bits & word(format_.sign_bit() - 1));
    const auto normal = hn::ShiftLeftSame(code, 23 - format_.fraction_bits) +
                        hn::Set(ints, (127 - format_.bias) << 23);
    const auto subnormal = hn::ConvertTo(floats, code) * hn::Set(floats, smallest_);
    auto magnitude = hn::IfThenElse(code < hn::Set(ints, 1 << format_.fraction_bits),
                                    hn::BitCast(ints, subnormal), normal);
    const auto top_exponent = hn::Set(ints, 0x7F800000);
    if (format_.specials == Format::Specials::fnuz) {
      const auto nan = hn::RebindMask(ints, bits == word(format_.sign_bit()));
      magnitude = hn::IfThenElse(nan, hn::Set(ints, 0x7FC00000), magnitude);
    } else {
      const auto special = code > hn::Set(ints, static_cast<int>(format_.largest_code()));
      magnitude = hn::IfThenElse(special, magnitude | top_exponent, magnitude);
    }
    return hn::BitCast(floats,
                       hn::BitCast(Tag<std::uint32_t>(), magnitude) | (high & word(1U << 31)));
  }

  Type type_;
  Format format_;
  std::uint32_t size_;
  float smallest_;
};

/// Writes lanes of type T, which hold values of `type`, as its elements.
template <class T>
class Encoder {
 public:
  /// Every NaN becomes `nan`. Without one, a NaN keeps its sign and the top of its payload.
  HWY_INLINE Encoder(Type type, const std::optional<Bits>& nan)
      : type_(type), size_(size_of(type)), nan_(nan.value_or(0)) {}

  HWY_INLINE void operator()(Vector<T> values, std::uint8_t* to) const {
    const Tag<std::uint32_t> words;
    if constexpr (std::is_integral_v<T>) {
      store(hn::BitCast(words, values) & hn::Set(words, format_of(type_).mask()), to);
    } else if (type_ != Type::f32 && type_ != Type::f16 && type_ != Type::bf16) {
      HWY_ALIGN T each[lanes<T>];
      hn::Store(values, hn::ScalableTag<T>(), each);
      for (int i = 0; i < lanes<T>; ++i)
        write_bits(to + i * size_, size_, from_double(type_, each[i]));
    } else if constexpr (sizeof(T) == 4) {
      store(from_f32(values), to);
    } else {
      store(from_f32(lanewise::to_f32(values)), to);
    }
  }

  /// Writes no more than `count` elements.
  HWY_INLINE void operator()(Vector<T> values, std::uint8_t* to, int count) const {
    std::uint8_t whole[lanes<T> * sizeof(Bits)];
    (*this)(values, whole);
    std::memcpy(to, whole, std::min(count, lanes<T>) * size_);
  }

 private:
  template <class U>
  using Tag = hn::Rebind<U, hn::ScalableTag<T>>;
  using Words = hn::Vec<Tag<std::uint32_t>>;

  HWY_INLINE Words from_f32(hn::Vec<Tag<float>> values) const {
    const Tag<std::uint32_t> words;
    const auto nan = hn::RebindMask(words, hn::IsNaN(values));
    Words bits = hn::BitCast(words, values);
    if (type_ == Type::bf16) bits = hn::ShiftRight<16>(bits);
    if (type_ == Type::f16) {
      const auto rebiased = hn::BitCast(words, values * hn::Set(Tag<float>(), 0x1p-112F));
      bits = (hn::ShiftRight<16>(bits) & hn::Set(words, 0x8000)) |
             (hn::ShiftRight<13>(rebiased) & hn::Set(words, 0x7FFF));
    }
    return nan_ != 0 ? hn::IfThenElse(nan, hn::Set(words, nan_), bits) : bits;
  }

  HWY_INLINE void store(Words bits, std::uint8_t* to) const {
    if (size_ == 4) return store_unaligned(bits, to);
    if (size_ == 2) return store_unaligned(hn::TruncateTo(Tag<std::uint16_t>(), bits), to);
    store_unaligned(hn::TruncateTo(Tag<std::uint8_t>(), bits), to);
  }

  template <class V>
  static HWY_INLINE void store_unaligned(V vector, std::uint8_t* to) {
    const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
    hn::StoreU(hn::BitCast(bytes, vector), bytes, to);
  }

  Type type_;
  std::uint32_t size_;
  Bits nan_;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
