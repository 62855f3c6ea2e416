// Operands decoded into the order in which a tile uses them, a chunk of K at a time.
#if defined(COOPREF_KERNELS_OPERANDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_OPERANDS_INL_H
#undef COOPREF_KERNELS_OPERANDS_INL_H
#else
#define COOPREF_KERNELS_OPERANDS_INL_H
#endif

#include <algorithm>
#include <span>

#include "emulator/numeric/kernels/codec-inl.h"
#include "emulator/numeric/product.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// The longest chunk of K: a Columns must stay in the first-level cache.
inline constexpr int max_depth = 128;

// Beside each value x is its power, 2^e(x), where e(x) is the exponent that its format stores. A
// zero has power 0, and an infinity or a NaN has power -0. A kernel that wants something else there
// rewrites it.

/// The rows of A that meet in one tile.
template <class T>
struct alignas(64) Rows {
  T value[tile_rows][max_depth];
  T power[tile_rows][max_depth];
  char stagger[64];  // keeps neighbours out of the same cache sets
};

/// The columns of B that meet in one tile.
template <class T>
struct Columns {
  Vector<T> value[max_depth];
  Vector<T> power[max_depth];
  char stagger[64];
};

/// The operands of one tile, from some k on.
template <class T>
class Terms {
 public:
  HWY_INLINE Terms(const Rows<T>& rows, const Columns<T>& columns)
      : a_(rows.value[0]), a_power_(rows.power[0]), b_(columns.value), b_power_(columns.power) {}

  HWY_INLINE Terms from(std::ptrdiff_t k) const {
    Terms later = *this;
    later.a_ += k;
    later.a_power_ += k;
    later.b_ += k;
    later.b_power_ += k;
    return later;
  }

  HWY_INLINE TileOf<T> a(std::ptrdiff_t k) const { return column_at(a_ + k); }
  HWY_INLINE TileOf<T> b(std::ptrdiff_t k) const { return row_of(b_[k]); }
  HWY_INLINE TileOf<T> a_power(std::ptrdiff_t k) const { return column_at(a_power_ + k); }
  HWY_INLINE TileOf<T> b_power(std::ptrdiff_t k) const { return row_of(b_power_[k]); }

  HWY_INLINE TileOf<T> product(std::ptrdiff_t k) const { return a(k) * b(k); }
  /// 2^(e(a) + e(b)). A product is not normalised, so it may be almost four times that.
  HWY_INLINE TileOf<T> power(std::ptrdiff_t k) const { return a_power(k) * b_power(k); }

 private:
  static HWY_INLINE TileOf<T> column_at(const T* top) {
    return tile(broadcast(top[0]), broadcast(top[max_depth]), broadcast(top[2 * max_depth]),
                broadcast(top[3 * max_depth]));
  }
  static HWY_INLINE TileOf<T> row_of(Vector<T> row) { return tile(row, row, row, row); }

  const T *a_, *a_power_;
  const Vector<T>*b_, *b_power_;
};

/// A block waits for the one before it, so tiles that lie below each other take turns.
inline constexpr int band_tiles = 8;

/// The operands of up to `band_tiles` such tiles, from some k on.
template <class T>
struct Band {
  std::span<const Rows<T>> rows;
  const Columns<T>& columns;
  int first;

  HWY_INLINE int size() const { return static_cast<int>(rows.size()); }
  HWY_INLINE Terms<T> operator[](int i) const { return Terms<T>(rows[i], columns).from(first); }
  HWY_INLINE Band from(int k) const { return {rows, columns, first + k}; }
};

/// How a unit takes in the values of an array.
struct Intake {
  double flush_below = 0;    // smaller magnitudes become zero,
  bool keep_sign = true;     // with their sign or as +0
  double least_power = 0;    // that of subnormals; 0 if the kernel has no use for powers
  bool unit_powers = false;  // whether every value that has a power has 2^0
};

constexpr int tiles_for(std::size_t count, int size) {
  return static_cast<int>((count + size - 1) / size);
}

template <class T>
class Reader {
 public:
  HWY_INLINE Reader(Type type, Strided<const std::uint8_t> array, const Intake& intake)
      : decode_(type),
        array_{array.data, array.columns, size_of(type)},
        flush_below_(static_cast<T>(intake.flush_below)),
        kept_sign_(static_cast<T>(intake.keep_sign ? -0.0 : 0.0)),
        least_power_(static_cast<T>(intake.least_power)),
        flushes_(intake.flush_below != 0),
        has_powers_(intake.least_power != 0),
        unit_powers_(intake.unit_powers) {}

  /// Lanes past `count` are zero.
  HWY_INLINE Vector<T> value(int row, int column, int count) const {
    if (HWY_UNLIKELY(count <= 0)) return broadcast(T{0});
    const Vector<T> x = decode_(array_.at(row, column), count);
    if constexpr (std::is_floating_point_v<T>) {
      if (HWY_UNLIKELY(flushes_)) {
        return hn::IfThenElse(hn::And(hn::Abs(x) < broadcast(flush_below_), x != broadcast(T{0})),
                              x & broadcast(kept_sign_), x);
      }
    }
    return x;
  }

  HWY_INLINE void write_power(Vector<T> x, T* to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (!has_powers_) return;
      const Vector<T> power = hn::Max(lanewise::lead(x), broadcast(least_power_));
      const Vector<T> finite =
          hn::IfThenZeroElse(x == broadcast(T{0}), unit_powers_ ? broadcast(T{1}) : power);
      hn::Store(hn::IfThenElse(power == hn::Inf(hn::ScalableTag<T>()), broadcast(T(-0.0)), finite),
                hn::ScalableTag<T>(), to);
    }
  }

 private:
  Decoder<T> decode_;
  Strided<const std::uint8_t> array_;
  T flush_below_, kept_sign_, least_power_;
  bool flushes_, has_powers_, unit_powers_;
};

/// Fills `depth` values of each row; those past the product's K are `padding`.
template <class T>
HWY_NOINLINE void read_a(const Product& product, const Intake& intake, int depth, T padding,
                         std::span<Rows<T>> tiles) {
  specialize<T>(product.types.a, [=, &product, &intake](auto type) HWY_ATTR {
    const Reader<T> reader(type, product.a, intake);
    const int m = static_cast<int>(product.m), count = static_cast<int>(product.k);
    for (std::size_t row = 0; row < tiles.size() * tile_rows; ++row) {
      T* values = tiles[row / tile_rows].value[row % tile_rows];
      T* powers = tiles[row / tile_rows].power[row % tile_rows];
      const int present = static_cast<int>(row) < m ? count : 0;
      for (int k = 0; k < depth; k += lanes<T>) {
        const Vector<T> value = reader.value(row, k, present - k);
        hn::Store(value, hn::ScalableTag<T>(), values + k);
        reader.write_power(value, powers + k);
      }
      std::fill(values + count, values + depth, padding);
    }
  });
}

/// Fills `depth` values of each column; those past the product's K are +0.
template <class T>
HWY_NOINLINE void read_b(const Product& product, const Intake& intake, int depth,
                         std::span<Columns<T>> tiles) {
  specialize<T>(product.types.b, [=, &product, &intake](auto type) HWY_ATTR {
    const Reader<T> reader(type, product.b, intake);
    const int n = static_cast<int>(product.n), count = static_cast<int>(product.k);
    for (int k = 0; k < depth; ++k) {
      const int present = k < count ? n : 0;
      for (int column = 0; Columns<T>& columns : tiles) {
        const Vector<T> value = reader.value(k, column, present - column);
        columns.value[k] = value;
        reader.write_power(value, reinterpret_cast<T*>(&columns.power[k]));
        column += lanes<T>;
      }
    }
  });
}

/// Stays -0 if both are.
template <class V>
HWY_INLINE V scaled_power(V x, V y) {
  return (x * y) | (x & broadcast<hn::TFromV<V>>(-0.0));
}

/// Multiplies values and powers by their block scales.
template <class T>
class Scaler {
 public:
  explicit Scaler(const Product& product) : product_(product) {}

  /// These are false if T may be too narrow for the result.
  HWY_NOINLINE bool apply(std::span<Rows<T>> rows) {
    for (std::size_t first = 0; first < product_.k; first += size_) {
      for (std::size_t row = 0; row < product_.m; ++row) {
        const auto [value, power] = read(product_.a_scales.at(row, first / size_));
        for (std::size_t k = first; k < end_of(first); k += lanes<T>) {
          T* values = &rows[row / tile_rows].value[row % tile_rows][k];
          T* powers = &rows[row / tile_rows].power[row % tile_rows][k];
          hn::Store(hn::Load(tag, values) * broadcast(value), tag, values);
          hn::Store(scaled_power(hn::Load(tag, powers), broadcast(power)), tag, powers);
        }
      }
    }
    return fits(product_.types.a);
  }

  HWY_NOINLINE bool apply(std::span<Columns<T>> columns) {
    for (std::size_t first = 0; first < product_.k; first += size_) {
      for (std::size_t column = 0; Columns<T>& tile : columns) {
        HWY_ALIGN T values[lanes<T>] = {}, powers[lanes<T>] = {};
        for (int i = 0; i < lanes<T> && column < product_.n; ++i, ++column)
          std::tie(values[i], powers[i]) = read(product_.b_scales.at(first / size_, column));
        for (std::size_t k = first; k < end_of(first); ++k) {
          tile.value[k] *= hn::Load(tag, values);
          tile.power[k] = scaled_power(tile.power[k], hn::Load(tag, powers));
        }
      }
    }
    return fits(product_.types.b);
  }

 private:
  static constexpr hn::ScalableTag<T> tag{};

  std::size_t end_of(std::size_t first) const { return std::min(first + size_, product_.k); }

  HWY_INLINE std::pair<T, T> read(const std::uint8_t* code) {
    const Scale scale = table_[*code];
    moderate_ &= scale.power == 0 || (scale.power > 0x1p-64 && scale.power < 0x1p64);
    return {static_cast<T>(scale.value), static_cast<T>(scale.power)};
  }

  bool fits(Type type) const {
    return sizeof(T) == 8 || (moderate_ && format_of(type).exponent_bits < 8);
  }

  const Product& product_;
  const Scale* table_ = scale_table(product_.scaling->type).data();
  std::size_t size_ = product_.scaling->size;
  bool moderate_ = true;
};

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
