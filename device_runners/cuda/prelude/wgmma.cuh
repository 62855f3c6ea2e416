// Multiply-add by wgmma. `I` wraps `I::steps` instructions that follow one another along K.

// An operand in shared memory, of `Extent` rows of A or columns of B (PTX ISA, "Shared Memory
// Matrix Layout"). Its lines run along K, unless it is transposed. `Swizzle` is 0 or in bytes.
template <class T, int Extent, int Depth, bool Transposed, int Swizzle>
struct SharedOperand {
  static constexpr int lines = Transposed ? Depth : Extent, width = Swizzle ? Swizzle : 16;
  static constexpr int length = (Transposed ? Extent : Depth) * sizeof(T);
  using Place = Tile<lines, length, width, Swizzle != 0>;
  static constexpr int size =
      ((length + width - 1) / width * Place::panel_size + 1023) / 1024 * 1024;
  Place tile;

  // By one warpgroup. `value` takes the place along M or N, and that along K.
  template <class Value>
  void fill(Value value) const {
#pragma unroll 1
    for (uint i = threadIdx.x % 128; i < Extent * Depth; i += 128) {
      const uint x = i / Depth, k = i % Depth;
      *(T*)(Transposed ? tile.at(k, x * sizeof(T)) : tile.at(x, k * sizeof(T))) = value(x, k);
    }
  }

  // "Matrix Descriptor Format": the start, the leading and the stride offset, and the swizzle.
  u64 descriptor(uint k) const {
    constexpr u64 panel = Place::panel_size, eight_lines = 8 * width;
    constexpr bool swaps = Transposed && !Swizzle;
    constexpr u64 mode = Swizzle ? 4 - Place::swizzle : 0;
    const u32 start = shared_address(tile.start) +
                      (Transposed ? Place::unswizzled(k, 0) : Place::unswizzled(0, k * sizeof(T)));
    return (start & 0x3ffff) / 16 | (swaps ? eight_lines : panel) / 16 << 16 |
           (swaps ? panel : eight_lines) / 16 << 32 | mode << 62;
  }
};

// The warpgroups share out tiles of 64 x I::n, of which each warp holds 16 rows as for mma.sync.
template <class I, class A, class B, class C>
void wgmma(C& d, const A& a, const B& b, const C& c, u8* scratch, uint sparsity = 0) {
  constexpr int across = C::columns / I::n, count = C::rows / 64 * across;
  constexpr int groups = workgroup_size / 128, depth = I::steps * I::k;
  constexpr int thinning = I::sparse ? 2 : 1, stored = depth / thinning;  // of A
  using Left = SharedOperand<typename A::Component, 64, stored, I::a_transposed, I::a_swizzle>;
  using Right = SharedOperand<typename B::Component, I::n, depth, I::b_transposed, I::b_swizzle>;
  constexpr int room = Right::size + (I::a_shared ? Left::size : 0);
  static_assert(groups * room <= tiles_size);
  const int group = threadIdx.x / 128, warp = threadIdx.x % 128 / 32;
  const Right b_tile{{tiles + group * room}};
  const Left a_tile{{b_tile.tile.start + Right::size}};

  const Spilled<A> left(a, scratch, 0);
  const Spilled<B> right(b, scratch, 1);
  const Spilled<C> sums(c, scratch, 2);
  const KeptHalf<I, A> kept{left, sparsity};
  const auto a_at = [&](uint row, uint k, uint z) {
    return I::sparse ? kept(row, k / 2 + z) : left(row, k + z);
  };
#pragma unroll 1
  for (int first = 0; first < count; first += groups) {
    // A group without a tile repeats the last one, to keep pace with the barriers.
    const int tile = min(first + group, count - 1);
    const uint top = tile / across * 64, row = top + warp * 16, column = tile % across * I::n;
    Matrix<typename C::Component, subgroup, 16, I::n, Use::accumulator> part;
    load(part, sums.address(row, column), sums.pitch, row_major);
    Registers<I, I::n / 2, typename C::Component> sum(part.x);
#pragma unroll 1
    for (int k = 0; k < A::columns; k += depth) {
      b_tile.fill([&](uint x, uint z) { return right(k + z, column + x); });
      if constexpr (I::a_shared) a_tile.fill([&](uint x, uint z) { return a_at(top + x, k, z); });
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncthreads();
      u64 as[I::steps], bs[I::steps];
      u32 metadata[I::steps];
      for (int step = 0; step < I::steps; ++step) {
        as[step] = a_tile.descriptor(step * I::k / thinning);
        bs[step] = b_tile.descriptor(step * I::k);
        if constexpr (I::sparse) metadata[step] = kept.metadata(row, k + step * I::k);
      }
      if constexpr (I::a_shared) {
        I::run(sum.words, as, bs, metadata);
      } else {
        Matrix<typename A::Component, subgroup, 16, stored, Use::A> held;
        assign(held, [&](int, uint x, uint z) { return a_at(row + x, k, z); });
        I::run(sum.words, Registers<I, stored / 2, typename A::Component>(held.x).words, bs,
               metadata);
      }
      __syncthreads();
    }
    sum.copy_to(part.x);
    if (tile == first + group) store(part, sums.address(row, column), sums.pitch, row_major);
  }
  __syncthreads();
  load(d, sums.start, sums.pitch, row_major);
}
