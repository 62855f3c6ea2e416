// Multiply-add by mma.sync. `I` wraps one instruction; K is taken in rising order.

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

template <class I, class A, class B, class C, class... Sparsity>
void mma_then_saturate(C& d, const A& a, const B& b, const C& c, u8* scratch,
                       Sparsity... sparsity) {
  C product;
  assign(product, [](int, uint, uint) { return 0; });
  mma<I>(product, a, b, product, scratch, sparsity...);
  assign(d, [&](int i, uint, uint) {
    s32 sum;
    asm("add.sat.s32 %0, %1, %2;" : "=r"(sum) : "r"(product.x[i]), "r"(c.x[i]));
    return sum;
  });
}
