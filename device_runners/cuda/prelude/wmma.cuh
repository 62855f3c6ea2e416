// Matrices as opaque wmma fragments. `Tile` wraps the loads and stores of one operand's fragment.

template <class Tile, int Rows, int Columns>
struct Fragments {
  static constexpr int rows = Rows, columns = Columns;
  static constexpr int down = Rows / Tile::rows, across = Columns / Tile::columns;

  typename Tile::Register x[down][across][Tile::words];
};

// PTX wants each line aligned to the fragment's size, at most 32 bytes, and no lines overlapping.
template <class Tile>
bool suits_wmma(u8* start, u64 pitch, Layout layout) {
  const u64 line =
      (layout == row_major ? Tile::columns : Tile::rows) * sizeof(typename Tile::Component);
  return u64(start) % 32 == 0 && pitch % 32 == 0 && pitch >= line;
}

// Other tiles are staged with this pitch, which fits the longest line.
constexpr u64 staging_pitch = 128;

template <class Tile>
void copy_tile(u8* to, u64 to_pitch, u8* from, u64 from_pitch, Layout layout) {
  using T = typename Tile::Component;
  __syncwarp();
#pragma unroll 1
  for (uint i = threadIdx.x % 32; i < Tile::rows * Tile::columns; i += 32) {
    const uint row = i / Tile::columns, column = i % Tile::columns;
    element_at<T>(to, to_pitch, layout, row, column) =
        element_at<T>(from, from_pitch, layout, row, column);
  }
  __syncwarp();
}

template <class Tile, class F, class Visit>
void for_each_tile(F& fragments, u8* start, u64 pitch, Layout layout, Visit visit) {
#pragma unroll 1
  for (int i = 0; i < F::down * F::across; ++i) {
    const int row = i / F::across, column = i % F::across;
    visit(fragments.x[row][column],
          (u8*)&element_at<typename Tile::Component>(start, pitch, layout, row * Tile::rows,
                                                     column * Tile::columns));
  }
}

template <class Tile, int Rows, int Columns>
void load(Fragments<Tile, Rows, Columns>& fragments, u8* start, u64 pitch, Layout layout,
          u8* scratch) {
  constexpr uint size = sizeof(typename Tile::Component);
  for_each_tile<Tile>(fragments, start, pitch, layout, [&](auto* x, u8* tile) {
    if (suits_wmma<Tile>(tile, pitch, layout)) return Tile::load(x, tile, pitch / size, layout);
    copy_tile<Tile>(staging<subgroup>(scratch), staging_pitch, tile, pitch, layout);
    Tile::load(x, staging<subgroup>(scratch), staging_pitch / size, layout);
  });
}

template <class Tile, int Rows, int Columns>
void store(const Fragments<Tile, Rows, Columns>& fragments, u8* start, u64 pitch, Layout layout,
           u8* scratch) {
  constexpr uint size = sizeof(typename Tile::Component);
  for_each_tile<Tile>(fragments, start, pitch, layout, [&](auto* x, u8* tile) {
    if (suits_wmma<Tile>(tile, pitch, layout)) return Tile::store(x, tile, pitch / size, layout);
    __syncwarp();
    Tile::store(x, staging<subgroup>(scratch), staging_pitch / size, layout);
    copy_tile<Tile>(tile, pitch, staging<subgroup>(scratch), staging_pitch, layout);
  });
}

// Operands that other statements also use live in a Matrix, and change form through the scratch.
template <class Tile, int Rows, int Columns>
auto to_fragments(const Fragments<Tile, Rows, Columns>& fragments, u8*) {
  return fragments;
}

template <class Tile, class T, int Rows, int Columns, Use U>
auto to_fragments(const Matrix<T, subgroup, Rows, Columns, U>& matrix, u8* scratch) {
  const Spilled<Matrix<T, subgroup, Rows, Columns, U>> spilled(matrix, scratch);
  Fragments<Tile, Rows, Columns> fragments;
  load(fragments, spilled.start, spilled.pitch, row_major, scratch);
  return fragments;
}

template <class I, class D, class A, class B, class C>
void wmma(D& d, const A& a, const B& b, const C& c, u8* scratch) {
  const auto left = to_fragments<typename I::A>(a, scratch);
  const auto right = to_fragments<typename I::B>(b, scratch);
  auto sums = to_fragments<typename I::C>(c, scratch);
#pragma unroll 1
  for (int i = 0; i < sums.down * sums.across; ++i) {
    const int row = i / sums.across, column = i % sums.across;
    for (int k = 0; k < left.across; ++k)
      I::run(sums.x[row][column], left.x[row][k], right.x[k][column]);
  }
  if constexpr (same<D, decltype(sums)>) {
    d = sums;
  } else {
    const Spilled<D> spilled(scratch, 0);
    __syncwarp();
    store(sums, spilled.start, spilled.pitch, row_major, scratch);
    __syncwarp();
    load(d, spilled.start, spilled.pitch, row_major);
  }
}
