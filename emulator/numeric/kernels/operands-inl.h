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
  Terms(const Rows<T>& rows, const Columns<T>& columns, std::ptrdiff_t first)
      : rows_(rows), columns_(columns), first_(first) {}

  HWY_INLINE Terms from(std::ptrdiff_t k) const { return {rows_, columns_, first_ + k}; }

  HWY_INLINE TileOf<T> a(std::ptrdiff_t k) const { return column_of(rows_.value, k); }
  HWY_INLINE TileOf<T> b(std::ptrdiff_t k) const { return row_of(columns_.value, k); }
  HWY_INLINE TileOf<T> a_power(std::ptrdiff_t k) const { return column_of(rows_.power, k); }
  HWY_INLINE TileOf<T> b_power(std::ptrdiff_t k) const { return row_of(columns_.power, k); }

  HWY_INLINE TileOf<T> product(std::ptrdiff_t k) const { return a(k) * b(k); }
  /// 2^(e(a) + e(b)). A product is not normalised, so it may be almost four times that.
  HWY_INLINE TileOf<T> power(std::ptrdiff_t k) const { return a_power(k) * b_power(k); }

 private:
  HWY_INLINE TileOf<T> column_of(const T (&rows)[tile_rows][max_depth], std::ptrdiff_t k) const {
    k += first_;
    return tile(broadcast(rows[0][k]), broadcast(rows[1][k]), broadcast(rows[2][k]),
                broadcast(rows[3][k]));
  }
  HWY_INLINE TileOf<T> row_of(const Vector<T> (&columns)[max_depth], std::ptrdiff_t k) const {
    const Vector<T> row = columns[first_ + k];
    return tile(row, row, row, row);
  }

  const Rows<T>& rows_;
  const Columns<T>& columns_;
  std::ptrdiff_t first_;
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
  Reader(Type type, const Intake& intake) : decode_(type), intake_(intake) {}

  /// Lanes past `count` are zero.
  HWY_INLINE Vector<T> value(Strided<const std::uint8_t> array, int row, int column,
                             int count) const {
    if (count <= 0) return broadcast(T{0});
    const Vector<T> x = decode_(array.at(row, column), count);
    if constexpr (std::is_floating_point_v<T>) {
      if (intake_.flush_below != 0) {
        return hn::IfThenElse(
            hn::And(hn::Abs(x) < broadcast<T>(intake_.flush_below), x != broadcast(T{0})),
            x & broadcast<T>(intake_.keep_sign ? -0.0 : 0.0), x);
      }
    }
    return x;
  }

  HWY_INLINE void write_power(Vector<T> x, T* to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (intake_.least_power == 0) return;
      const Vector<T> power = hn::Max(lanewise::lead(x), broadcast<T>(intake_.least_power));
      const Vector<T> finite =
          hn::IfThenZeroElse(x == broadcast(T{0}), intake_.unit_powers ? broadcast(T{1}) : power);
      hn::Store(hn::IfThenElse(power == hn::Inf(hn::ScalableTag<T>()), broadcast(T(-0.0)), finite),
                hn::ScalableTag<T>(), to);
    }
  }

 private:
  Decoder<T> decode_;
  Intake intake_;
};

/// Fills `depth` values of each row; those past the product's K are `padding`.
template <class T>
HWY_NOINLINE void read_a(const Product& product, const Intake& intake, int depth, T padding,
                         std::span<Rows<T>> tiles) {
  const Reader<T> reader(product.types.a, intake);
  const auto a = product.a;
  const int m = static_cast<int>(product.m), count = static_cast<int>(product.k);
  for (int row = 0; row < std::ssize(tiles) * tile_rows; ++row) {
    T* values = tiles[row / tile_rows].value[row % tile_rows];
    T* powers = tiles[row / tile_rows].power[row % tile_rows];
    for (int k = 0; k < depth; k += lanes<T>) {
      const Vector<T> value = reader.value(a, row, k, row < m ? count - k : 0);
      hn::Store(value, hn::ScalableTag<T>(), values + k);
      reader.write_power(value, powers + k);
    }
    std::fill(values + count, values + depth, padding);
  }
}

/// Fills `depth` values of each column; those past the product's K are +0.
template <class T>
HWY_NOINLINE void read_b(const Product& product, const Intake& intake, int depth,
                         std::span<Columns<T>> tiles) {
  const Reader<T> reader(product.types.b, intake);
  const auto b = product.b;
  const int n = static_cast<int>(product.n), count = static_cast<int>(product.k);
  for (int k = 0; k < depth; ++k) {
    for (int column = 0; Columns<T>& columns : tiles) {
      const Vector<T> value = reader.value(b, k, column, k < count ? n - column : 0);
      columns.value[k] = value;
      reader.write_power(value, reinterpret_cast<T*>(&columns.power[k]));
      column += lanes<T>;
    }
  }
}

/// Stays -0 if both are.
template <class V>
HWY_INLINE V scaled_power(V x, V y) {
  return (x * y) | (x & broadcast<hn::TFromV<V>>(-0.0));
}

/// Multiplies values and powers by their block scales. False if T may be too narrow for that.
template <class T>
HWY_NOINLINE bool apply_scales(const Product& product, std::span<Rows<T>> rows,
                               std::span<Columns<T>> columns) {
  const hn::ScalableTag<T> tag;
  const auto& table = scale_table(product.scaling->type);
  const std::size_t size = product.scaling->size;
  bool fits = true;
  const auto read = [&](const std::uint8_t* code) {
    const Scale scale = table[*code];
    fits &= sizeof(T) == 8 || scale.power == 0 || (scale.power > 0x1p-64 && scale.power < 0x1p64);
    return std::pair(static_cast<T>(scale.value), static_cast<T>(scale.power));
  };
  for (std::size_t first = 0; first < product.k; first += size) {
    const std::size_t end = std::min(first + size, product.k);
    for (std::size_t row = 0; row < product.m; ++row) {
      const auto [value, power] = read(product.a_scales.at(row, first / size));
      for (std::size_t k = first; k < end; k += lanes<T>) {
        T* values = &rows[row / tile_rows].value[row % tile_rows][k];
        T* powers = &rows[row / tile_rows].power[row % tile_rows][k];
        hn::Store(hn::Load(tag, values) * broadcast(value), tag, values);
        hn::Store(scaled_power(hn::Load(tag, powers), broadcast(power)), tag, powers);
      }
    }
    for (std::size_t column = 0; Columns<T>& tile : columns) {
      HWY_ALIGN T values[lanes<T>] = {}, powers[lanes<T>] = {};
      for (int i = 0; i < lanes<T> && column < product.n; ++i, ++column) {
        std::tie(values[i], powers[i]) = read(product.b_scales.at(first / size, column));
      }
      for (std::size_t k = first; k < end; ++k) {
        tile.value[k] *= hn::Load(tag, values);
        tile.power[k] = scaled_power(tile.power[k], hn::Load(tag, powers));
      }
    }
  }
  return fits;
}

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
