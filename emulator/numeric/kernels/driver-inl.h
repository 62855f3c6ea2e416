// The loops around a kernel, which itself knows only how a tile takes in one block of products.
#if defined(COOPREF_KERNELS_DRIVER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COOPREF_KERNELS_DRIVER_INL_H
#undef COOPREF_KERNELS_DRIVER_INL_H
#else
#define COOPREF_KERNELS_DRIVER_INL_H
#endif

#include <algorithm>
#include <optional>
#include <span>

#include <hwy/aligned_allocator.h>

#include "emulator/numeric/kernels/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coopref::HWY_NAMESPACE {

inline double least_normal(Type type) { return power_of_two(format_of(type).min_exponent()); }

/// Whether f32 has enough bits for every product, if perhaps not the range.
inline bool has_f32_products(MulAddTypes types) {
  return format_of(types.a).fraction_bits + format_of(types.b).fraction_bits <= 22;
}

/// The powers of some operands, as far as they decide whether a kernel in 32-bit lanes needs
/// more care.
class PowerRange {
 public:
  static constexpr int limit = 40;

  HWY_INLINE PowerRange()
      : signs_(broadcast(0U)), least_(broadcast(~0U)), largest_(broadcast(0.0F)) {}

  HWY_INLINE void include(Vector<float> power) {
    const auto bits = as<std::uint32_t>(power);
    signs_ |= bits;
    largest_ = hn::Max(largest_, power);
    least_ = hn::Min(least_, bits - broadcast(1U));  // zero wraps around
  }

  HWY_INLINE bool too_large() const {
    return any_lane(largest_ >= broadcast<float>(power_of_two(limit)));
  }
  HWY_INLINE bool has_special() const { return any_lane(hn::IsNegative(as<int>(signs_))); }
  /// Without such operands, no sum has bits below 2^-86.
  HWY_INLINE bool has_tiny() const {
    return any_lane(least_ < as<std::uint32_t>(broadcast(0x1p-31F)));
  }
  HWY_INLINE bool is_moderate() const { return !too_large() && !has_special() && !has_tiny(); }

 private:
  Vector<std::uint32_t> signs_, least_;
  Vector<float> largest_;
};

/// What kernels have in common. Each hides what it must, and adds `State step(Terms<T>, State)`,
/// or `void step(Band<T>, State*)` to go through a band in stages.
template <class T>
struct Kernel {
  using Lane = T;
  using State = TileOf<T>;  // what a tile carries from block to block

  int block = 1;
  Intake a_intake, b_intake, c_intake;
  T padding = T(-0.0);      // fills a short block of A: adding -0 changes nothing
  std::optional<Bits> nan;  // of every NaN result, unless the kernel makes its own
  /// Set by a kernel that has met values outside the range it is exact for.
  bool gave_up = false;

  void use_powers(Type a, Type b) {
    a_intake.least_power = least_normal(a);
    b_intake.least_power = least_normal(b);
  }

  void prepare(Rows<T>&, int /*depth*/) {}
  void prepare(Columns<T>&, int /*depth*/) {}
  HWY_INLINE State start(const TileOf<T>& c) { return c; }
  HWY_INLINE TileOf<T> finish(const State& state, int /*row*/, int /*column*/) { return state; }
};

/// Memory that a thread keeps between calls, so that small products allocate nothing.
class Scratch {
 public:
  template <class T>
  std::span<T> hold(std::size_t count) {
    if (size_ < count * sizeof(T)) {
      size_ = count * sizeof(T);
      bytes_ = hwy::AllocateAligned<std::uint8_t>(size_);
      if (!bytes_) throw std::bad_alloc();
    }
    return {reinterpret_cast<T*>(bytes_.get()), count};
  }

 private:
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> bytes_;
  std::size_t size_ = 0;
};

struct Workspace {
  Scratch rows, columns, results, states;
};

/// Tiles of results lie row by row.
template <class T>
HWY_NOINLINE void read_c(const Product& product, const Intake& intake, TileOf<T>* tiles) {
  specialize<T>(product.types.accumulator, [=, &product, &intake](auto type) HWY_ATTR {
    const Reader<T> reader(type, product.c, product.m, product.n, intake);
    const int m = static_cast<int>(product.m), n = static_cast<int>(product.n);
    TileOf<T>* next = tiles;
    for (int row = 0; row < m; row += tile_rows) {
      for (int column = 0; column < n; column += lanes<T>) *next++ = reader.values(row, column);
    }
  });
}

template <class T>
HWY_NOINLINE void write_edge(Type type, const std::optional<Bits>& nan, const TileOf<T>& values,
                             Strided<std::uint8_t> corner, int rows, int columns) {
  const Encoder<T> encode(type, nan);
  for (int i = 0; i < std::min(rows, tile_rows); ++i)
    encode(values.row[i], corner.at(i, 0), columns);
}

template <class T>
HWY_NOINLINE void write_d(const Product& product, const std::optional<Bits>& nan,
                          const TileOf<T>* tiles) {
  const Type result = product.d_type.value_or(product.types.accumulator);
  specialize<T>(result, [=, &product, &nan](auto type) HWY_ATTR {
    const Encoder<T> encode(type, nan);
    const Strided<std::uint8_t> d{product.d.data, product.d.columns, size_of(type)};
    const int m = static_cast<int>(product.m), n = static_cast<int>(product.n);
    const TileOf<T>* next = tiles;
    for (int row = 0; row < m; row += tile_rows) {
      for (int column = 0; column < n; column += lanes<T>, ++next) {
        if (HWY_UNLIKELY(row + tile_rows > m || column + lanes<T> > n)) {
          write_edge<T>(type, nan, *next, d.from(row, column), m - row, n - column);
          continue;
        }
        HWY_UNROLL(4)
        for (int i = 0; i < tile_rows; ++i) encode(next->row[i], d.at(row + i, column));
      }
    }
  });
}

/// Takes some rows of tiles through a chunk of K. This is where the time goes.
template <class K, class T>
HWY_NOINLINE void sweep(K& HWY_RESTRICT kernel, std::span<Rows<T>> rows,
                        std::span<Columns<T>> columns, int depth, typename K::State* states) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    typename K::State c[band_tiles<T>];
    for (std::size_t i = 0; i < rows.size(); ++i) c[i] = states[i * columns.size() + j];
    for (Band<T> band{rows, columns[j], 0}; band.first < depth; band.first += kernel.block) {
      if constexpr (requires { kernel.step(band, c); }) {
        kernel.step(band, c);
      } else {
        for (int i = 0; i < band.size(); ++i) c[i] = kernel.step(band[i], c[i]);
      }
    }
    for (std::size_t i = 0; i < rows.size(); ++i) states[i * columns.size() + j] = c[i];
  }
}

/// Applies the scales to decoded operands, and then what the kernel needs.
template <class K, class Operands>
HWY_INLINE void prepare(K& kernel, const Product& product, std::span<Operands> tiles, int depth) {
  if constexpr (std::is_floating_point_v<typename K::Lane>) {
    if (product.scaling) kernel.gave_up |= !Scaler<typename K::Lane>(product).apply(tiles);
  }
  for (Operands& operands : tiles) kernel.prepare(operands, depth);
}

/// Computes D, unless the kernel gives up: then D is untouched, and the answer is false.
///
/// A band of A stays in the caches, while all of a chunk of B streams past it.
template <class K>
bool run(K&& kernel, const Product& product, Workspace& workspace) {
  using T = K::Lane;
  constexpr std::size_t band_rows = band_tiles<T> * tile_rows;
  const int down = tiles_for(product.m, tile_rows), across = tiles_for(product.n, lanes<T>);
  const auto rows = workspace.rows.hold<Rows<T>>(band_tiles<T>);
  const auto columns = workspace.columns.hold<Columns<T>>(across);
  const auto results = workspace.results.hold<TileOf<T>>(down * across);
  // Most kernels carry only the results themselves.
  Scratch& carried =
      std::is_same_v<typename K::State, TileOf<T>> ? workspace.results : workspace.states;
  const auto states = carried.hold<typename K::State>(down * across);

  read_c<T>(product, kernel.c_intake, results.data());
  for (int i = 0; i < down * across; ++i) states[i] = kernel.start(results[i]);

  const std::size_t chunk_depth = max_depth<T> - max_depth<T> % kernel.block;
  for (std::size_t first = 0; first < product.k; first += chunk_depth) {
    const Product chunk = product.terms(first, chunk_depth);
    const int depth = tiles_for(chunk.k, kernel.block) * kernel.block;
    read_b<T>(chunk, kernel.b_intake, depth, columns);
    prepare(kernel, chunk, columns, depth);
    for (std::size_t row = 0; row < chunk.m && !kernel.gave_up; row += band_rows) {
      const Product part = chunk.results(row, 0, band_rows, chunk.n);
      const auto band = rows.first(tiles_for(part.m, tile_rows));
      read_a<T>(part, kernel.a_intake, depth, kernel.padding, band);
      prepare(kernel, part, band, depth);
      sweep(kernel, band, columns, depth, &states[row / tile_rows * across]);
    }
    if (kernel.gave_up) return false;
  }

  for (int i = 0; i < down; ++i) {
    for (int j = 0; j < across; ++j)
      results[i * across + j] = kernel.finish(states[i * across + j], i * tile_rows, j * lanes<T>);
  }
  if (product.d_type) kernel.nan.reset();
  write_d<T>(product, kernel.nan, results.data());
  return true;
}

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
