// Multiply-add by mma.sync and wgmma. `I` wraps one instruction; K is taken in rising order.

// Consecutive components of a thread, as the registers of an instruction.
template <class I, int count, class T>
struct Registers {
  typename I::Word words[count * sizeof(T) / sizeof(typename I::Word)];

  explicit Registers(const T* components) { memcpy(words, components, sizeof words); }
  void copy_to(T* components) const { memcpy(components, words, sizeof words); }
};

// The operands of one instruction in one warp, out of spilled matrices.
template <class I, class A>
auto a_tile(const Spilled<A>& a, uint row, uint k) {
  Matrix<typename A::Component, subgroup, 16, I::k, Use::A> tile;
  load(tile, a.address(row, k), a.pitch, row_major);
  return Registers<I, I::k / 2, typename A::Component>(tile.x);
}

template <class C>
using AccumulatorTile = Matrix<typename C::Component, subgroup, 16, 8, Use::accumulator>;

template <class I, class A, class B, class C>
void mma(C& d, const A& a, const B& b, const C& c, u8* scratch) {
  constexpr int across = C::columns / 8, tiles = C::rows / 16 * across, depth = A::columns;
  using Sum = Registers<I, 4, typename C::Component>;
  using Left = Registers<I, I::k / 2, typename A::Component>;
  using Right = Registers<I, I::k / 4, typename B::Component>;
  if constexpr (C::scope == subgroup) {
#pragma unroll(tiles <= 2 ? tiles : 1)
    for (int tile = 0; tile < tiles; ++tile) {
      Sum sum(c.x + 4 * tile);
      for (int k = 0; k < depth; k += I::k) {
        I::run(sum.words, Left(a.x + (tile / across * depth + k) / 2).words,
               Right(b.x + (tile % across * depth + k) / 4).words);
      }
      sum.copy_to(d.x + 4 * tile);
    }
  } else {
    // The warps share out the tiles.
    const Spilled<A> left(a, scratch, 0);
    const Spilled<B> right(b, scratch, 1);
    const Spilled<C> sums(c, scratch, 2);
#pragma unroll 1
    for (int tile = threadIdx.x / 32; tile < tiles; tile += workgroup_size / 32) {
      const uint row = tile / across * 16, column = tile % across * 8;
      AccumulatorTile<C> part;
      load(part, sums.address(row, column), sums.pitch, row_major);
      Sum sum(part.x);
#pragma unroll 1
      for (int k = 0; k < depth; k += I::k) {
        Matrix<typename B::Component, subgroup, I::k, 8, Use::B> b_tile;
        load(b_tile, right.address(k, column), right.pitch, row_major);
        I::run(sum.words, a_tile<I>(left, row, k).words, Right(b_tile.x).words);
      }
      sum.copy_to(part.x);
      store(part, sums.address(row, column), sums.pitch, row_major);
    }
    __syncthreads();
    load(d, sums.start, sums.pitch, row_major);
  }
}

template <class I, class A, class B, class C>
void mma_then_saturate(C& d, const A& a, const B& b, const C& c, u8* scratch) {
  C product;
  assign(product, [](int, uint, uint) { return 0; });
  mma<I>(product, a, b, product, scratch);
  assign(d, [&](int i, uint, uint) {
    s32 sum;
    asm("add.sat.s32 %0, %1, %2;" : "=r"(sum) : "r"(product.x[i]), "r"(c.x[i]));
    return sum;
  });
}

// The warpgroups share out tiles of 64 x 8, of which each warp holds 16 rows as for mma.sync.
template <class I, class A, class B, class C>
void wgmma(C& d, const A& a, const B& b, const C& c, u8* scratch) {
  using T = typename B::Component;
  constexpr int across = C::columns / 8, tiles = C::rows / 64 * across,
                groups = workgroup_size / 128;
  // B is two core matrices of 8 columns by 16 bytes of K, unswizzled, 128 bytes apart.
  constexpr int core = 16 / sizeof(T);
  __shared__ __align__(128) T cores[groups][2][8][core];
  const int group = threadIdx.x / 128, thread = threadIdx.x % 128;
  const u64 apart = 128 >> 4;
  const u64 descriptor =
      (__cvta_generic_to_shared(cores[group]) & 0x3ffff) >> 4 | apart << 16 | apart << 32;

  const Spilled<A> left(a, scratch, 0);
  const Spilled<B> right(b, scratch, 1);
  const Spilled<C> sums(c, scratch, 2);
#pragma unroll 1
  for (int first = 0; first < tiles; first += groups) {
    // A group without a tile repeats the last one, to keep pace with the barriers.
    const int tile = min(first + group, tiles - 1);
    const uint row = tile / across * 64 + thread / 32 * 16, column = tile % across * 8;
    AccumulatorTile<C> part;
    load(part, sums.address(row, column), sums.pitch, row_major);
    Registers<I, 4, typename C::Component> sum(part.x);
#pragma unroll 1
    for (int k = 0; k < A::columns; k += I::k) {
      for (int i = thread; i < 8 * I::k; i += 128) {
        cores[group][i / 8 / core][i % 8][i / 8 % core] = right(k + i / 8, column + i % 8);
      }
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncthreads();
      I::run(sum.words, a_tile<I>(left, row, k).words, descriptor);
      __syncthreads();
    }
    sum.copy_to(part.x);
    if (tile == first + group) store(part, sums.address(row, column), sums.pitch, row_major);
  }
  __syncthreads();
  load(d, sums.start, sums.pitch, row_major);
}
