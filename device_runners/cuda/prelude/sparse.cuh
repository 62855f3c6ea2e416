// The operands of a sparse multiply-add, and mma.sp. A is whole, and `sparsity` chooses its kept
// half.

// What the instruction `I` is given of A: the half that is kept, and the metadata that places it.
template <class I, class A>
struct KeptHalf {
  using T = typename A::Component;
  static constexpr uint length = sizeof(T) == 4 ? 2 : 4;  // of a group
  const Spilled<A>& a;
  uint sparsity;

  // Two indices of two bits, which count quarters of the group.
  uint indices(uint row, uint group) const {
    const uint n = 256 * row + group + 1, hash = sparsity * n * n;
    const uint rising = 0xd9c8e4 >> 4 * ((hash >> 16) % (length == 2 ? 2 : 6)) & 15;
    return I::unordered && length == 4 && hash >> 31 ? rising >> 2 | (rising & 3) << 2 : rising;
  }

  // `column` counts the kept elements.
  T operator()(uint row, uint column) const {
    const uint group = column / (length / 2);
    const uint quarter = indices(row, group) >> 2 * (column % (length / 2)) & 3;
    return a(row, group * length + quarter * length / 4);
  }

  // For a warp's 16 rows from column `k` of the whole A on (PTX ISA, "Matrix fragments for
  // multiply-accumulate operation with sparse matrix A"). A lane that the selector passes over
  // gets 0, which is invalid, so it is noticed if it counts.
  u32 metadata(uint top, uint k) const {
    const uint lane = threadIdx.x % 32, lanes = I::k / length / 4, part = lane % lanes;
    if (lane % 4 / lanes != I::selector) return 0;
    u32 word = 0;
#pragma unroll 1
    for (uint i = 0; i < 8; ++i) {
      const uint row = lane / 4 + 8 * (sizeof(T) == 1 ? part % 2 : i / 4);
      const uint group = sizeof(T) == 1 ? part / 2 * 8 + i : part * 4 + i % 4;
      word |= indices(top + row, k / length + group) << 4 * i;
    }
    return word;
  }
};

// The warps share out the tiles.
template <class I, class A, class B, class C>
void mma(C& d, const A& a, const B& b, const C& c, u8* scratch, uint sparsity) {
  constexpr int across = C::columns / 8, tiles = C::rows / 16 * across;
  const Spilled<A> left(a, scratch, 0);
  const Spilled<B> right(b, scratch, 1);
  const Spilled<C> sums(c, scratch, 2);
  const KeptHalf<I, A> kept{left, sparsity};
#pragma unroll 1
  for (int tile = threadIdx.x % C::threads / 32; tile < tiles; tile += C::threads / 32) {
    const uint top = tile / across * 16, column = tile % across * 8;
    AccumulatorTile<C> part;
    load(part, sums.address(top, column), sums.pitch, row_major);
    Registers<I, 4, typename C::Component> sum(part.x);
#pragma unroll 1
    for (int k = 0; k < A::columns; k += I::k) {
      Matrix<typename A::Component, subgroup, 16, I::k / 2, Use::A> a_tile;
      Matrix<typename B::Component, subgroup, I::k, 8, Use::B> b_tile;
      assign(a_tile, [&](int, uint row, uint z) { return kept(top + row, k / 2 + z); });
      load(b_tile, right.address(k, column), right.pitch, row_major);
      I::run(sum.words, Registers<I, I::k / 4, typename A::Component>(a_tile.x).words,
             Registers<I, I::k / 4, typename B::Component>(b_tile.x).words, kept.metadata(top, k));
    }
    sum.copy_to(part.x);
    store(part, sums.address(top, column), sums.pitch, row_major);
  }
  barrier<C::scope>();
  load(d, sums.start, sums.pitch, row_major);
}
