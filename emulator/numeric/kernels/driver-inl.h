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

/// What kernels have in common. Each adds `State step(Terms<T>, State)`, and hides what it must.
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

/// Tiles of results lie column by column, as the kernel visits them.
template <class T>
HWY_NOINLINE void read_c(const Product& product, const Intake& intake, TileOf<T>* tiles) {
  const Reader<T> reader(product.types.accumulator, intake);
  const auto c = product.c;
  const int m = static_cast<int>(product.m), n = static_cast<int>(product.n);
  const int down = tiles_for(m, tile_rows);
  for (int row = 0; row < down * tile_rows; ++row) {
    for (int column = 0; column < n; column += lanes<T>) {
      tiles[column / lanes<T> * down + row / tile_rows].row[row % tile_rows] =
          reader.value(c, row, column, c.data && row < m ? n - column : 0);
    }
  }
}

template <class T>
HWY_NOINLINE void write_d(const Product& product, std::optional<Bits> nan, const TileOf<T>* tiles) {
  const Encoder<T> encode(product.d_type.value_or(product.types.accumulator),
                          product.d_type ? std::nullopt : nan);
  const auto d = product.d;
  const int m = static_cast<int>(product.m), n = static_cast<int>(product.n);
  const int down = tiles_for(m, tile_rows);
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; column += lanes<T>) {
      encode(tiles[column / lanes<T> * down + row / tile_rows].row[row % tile_rows],
             d.at(row, column), n - column);
    }
  }
}

/// Takes a column of tiles through a chunk of K. This is where the time goes.
template <class K, class T>
HWY_NOINLINE void sweep(K& HWY_RESTRICT kernel, std::span<Rows<T>> rows, const Columns<T>& columns,
                        int depth, typename K::State* HWY_RESTRICT states) {
  // A block waits for the one before it, so several tiles take turns.
  constexpr std::size_t turns = 4;
  for (std::size_t first = 0; first < rows.size(); first += turns) {
    const std::size_t end = std::min(first + turns, rows.size());
    for (int k = 0; k < depth; k += kernel.block) {
      for (std::size_t i = first; i < end; ++i)
        states[i] = kernel.step(Terms<T>(rows[i], columns, k), states[i]);
    }
  }
}

/// Computes D, unless the kernel gives up: then D is untouched, and the answer is false.
template <class K>
bool run(K kernel, const Product& product, Workspace& workspace) {
  using T = K::Lane;
  const int down = tiles_for(product.m, tile_rows), across = tiles_for(product.n, lanes<T>);
  const auto rows = workspace.rows.hold<Rows<T>>(down);
  const auto columns = workspace.columns.hold<Columns<T>>(across);
  const auto results = workspace.results.hold<TileOf<T>>(down * across);
  const auto states = workspace.states.hold<typename K::State>(down * across);

  read_c<T>(product, kernel.c_intake, results.data());
  for (int i = 0; i < down * across; ++i) states[i] = kernel.start(results[i]);

  const std::size_t chunk_depth = max_depth - max_depth % kernel.block;
  for (std::size_t first = 0; first < product.k; first += chunk_depth) {
    const Product chunk = product.terms(first, chunk_depth);
    const int depth = tiles_for(chunk.k, kernel.block) * kernel.block;
    read_a<T>(chunk, kernel.a_intake, depth, kernel.padding, rows);
    read_b<T>(chunk, kernel.b_intake, depth, columns);
    if constexpr (std::is_floating_point_v<T>) {
      if (chunk.scaling && !apply_scales<T>(chunk, rows, columns)) return false;
    }
    for (Rows<T>& tile : rows) kernel.prepare(tile, depth);
    for (int j = 0; j < across; ++j) {
      kernel.prepare(columns[j], depth);
      sweep(kernel, rows, columns[j], depth, &states[j * down]);
      if (kernel.gave_up) return false;
    }
  }

  for (int j = 0; j < across; ++j) {
    for (int i = 0; i < down; ++i) {
      results[j * down + i] = kernel.finish(states[j * down + i], i * tile_rows, j * lanes<T>);
    }
  }
  write_d<T>(product, kernel.nan, results.data());
  return true;
}

}  // namespace coopref::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
