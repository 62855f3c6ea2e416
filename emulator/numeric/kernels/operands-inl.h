// Operands decoded into the order in which a tile uses them, a chunk of K at a time.
#if defined(COOPREF_KERNELS_OPERANDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_OPERANDS_INL_H
#undef COOPREF_KERNELS_OPERANDS_INL_H
#else
#define COOPREF_KERNELS_OPERANDS_INL_H
#endif

#include <algorithm>
#include <span>
#include <utility>

#include "emulator/numeric/kernels/codec-inl.h"
#include "emulator/numeric/product.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

/// The longest chunk of K. Longer ones spare the results trips to memory, until a band of A no
/// longer stays in the caches.
template <class T>
inline constexpr int max_depth = 1024 / sizeof(T);

// Beside each value x is its power, 2^e(x), where e(x) is the exponent that its format stores. A
// zero has power 0, and an infinity or a NaN has power -0. A kernel that wants something else there
// rewrites it.

/// The rows of A that meet in one tile.
template <class T>
struct alignas(64) Rows {
  T value[tile_rows][max_depth<T>];
  T power[tile_rows][max_depth<T>];
  char stagger[64];  // keeps neighbours out of the same cache sets
};

/// The columns of B that meet in one tile.
template <class T>
struct Columns {
  Vector<T> value[max_depth<T>];
  Vector<T> power[max_depth<T>];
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
    return tile(broadcast(top[0]), broadcast(top[max_depth<T>]), broadcast(top[2 * max_depth<T>]),
                broadcast(top[3 * max_depth<T>]));
  }
  static HWY_INLINE TileOf<T> row_of(Vector<T> row) { return tile(row, row, row, row); }

  const T *a_, *a_power_;
  const Vector<T>*b_, *b_power_;
};

/// A block waits for the one before it, so tiles that lie below each other take turns.
template <class T>
inline constexpr int band_tiles = 64 / sizeof(T);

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

/// Reads a matrix a tile at a time.
template <class T>
class Reader {
 public:
  HWY_INLINE Reader(Type type, Strided<const std::uint8_t> array, std::size_t rows,
                    std::size_t columns, const Intake& intake)
      : type_(type),
        array_{array.data, array.columns, size_of(type)},
        rows_(array.data ? static_cast<int>(rows) : 0),
        columns_(static_cast<int>(columns)),
        decode_(type),
        intake_(intake) {}

  /// What lies outside the matrix is zero.
  HWY_INLINE TileOf<T> values(int row, int column) const {
    TileOf<T> x;
    if (HWY_LIKELY(row + tile_rows <= rows_ && column + lanes<T> <= columns_)) {
      x = tile(decode_(array_.at(row, column)), decode_(array_.at(row + 1, column)),
               decode_(array_.at(row + 2, column)), decode_(array_.at(row + 3, column)));
    } else if (row < rows_ && column < columns_) {
      x = edge(type_, array_.from(row, column), rows_ - row, columns_ - column);
    } else {
      return all(T{0});
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (HWY_UNLIKELY(intake_.flush_below != 0)) {
        x = select(and_not(equal(x, all(T{0})), abs(x) < all<T>(intake_.flush_below)),
                   x & all<T>(intake_.keep_sign ? -0.0 : 0.0), x);
      }
    }
    return x;
  }

  /// Stores a tile's values and their powers, with its rows `pitch` apart.
  HWY_INLINE void store(const TileOf<T>& x, T* values, T* powers, int pitch) const {
    store_rows(x, values, pitch);
    if constexpr (std::is_floating_point_v<T>) {
      if (intake_.least_power == 0) return;
      TileOf<T> power = max(lead(x), all<T>(intake_.least_power));
      const auto special = equal(power, all<T>(INFINITY));
      if (HWY_UNLIKELY(intake_.unit_powers)) power = all(T{1});
      power = zero_if(equal(x, all(T{0})), power);
      store_rows(select(special, all<T>(-0.0), power), powers, pitch);
    }
  }

 private:
  static HWY_NOINLINE TileOf<T> edge(Type type, Strided<const std::uint8_t> corner, int rows,
                                     int columns) {
    const Decoder<T> decode(type);
    TileOf<T> x = all(T{0});
    for (int i = 0; i < std::min(rows, tile_rows); ++i) x.row[i] = decode(corner.at(i, 0), columns);
    return x;
  }

  static HWY_INLINE void store_rows(const TileOf<T>& x, T* to, std::ptrdiff_t pitch) {
    HWY_UNROLL(4)
    for (int i = 0; i < tile_rows; ++i) hn::Store(x.row[i], hn::ScalableTag<T>(), to + i * pitch);
  }

  Type type_;
  Strided<const std::uint8_t> array_;
  int rows_, columns_;
  Decoder<T> decode_;
  Intake intake_;
};

/// Fills `depth` values of each row; those past the product's K are `padding`.
template <class T>
HWY_NOINLINE void read_a(const Product& product, const Intake& intake, int depth, T padding,
                         std::span<Rows<T>> tiles) {
  specialize<T>(product.types.a, [=, &product, &intake](auto type) HWY_ATTR {
    const Reader<T> reader(type, product.a, product.m, product.k, intake);
    for (int row = 0; Rows<T>& rows : tiles) {
      for (int k = 0; k < depth; k += lanes<T>)
        reader.store(reader.values(row, k), rows.value[0] + k, rows.power[0] + k, max_depth<T>);
      row += tile_rows;
    }
  });
  if (std::cmp_equal(product.k, depth)) return;
  for (Rows<T>& rows : tiles) {
    for (T* values : rows.value) std::fill(values + product.k, values + depth, padding);
  }
}

/// Fills `depth` values of each column; those past the product's K are +0.
template <class T>
HWY_NOINLINE void read_b(const Product& product, const Intake& intake, int depth,
                         std::span<Columns<T>> tiles) {
  specialize<T>(product.types.b, [=, &product, &intake](auto type) HWY_ATTR {
    const Reader<T> reader(type, product.b, product.k, product.n, intake);
    for (int k = 0; k < depth; k += tile_rows) {
      for (int column = 0; Columns<T>& columns : tiles) {
        reader.store(reader.values(k, column), reinterpret_cast<T*>(&columns.value[k]),
                     reinterpret_cast<T*>(&columns.power[k]), lanes<T>);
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
