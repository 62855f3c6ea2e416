// Loads and stores by way of shared memory. A route has two legs: a copy between the buffer and a
// tile, and a move between the tile and the registers.

// The move by ld and st. `at` gives the place in shared memory of a row and a column.
struct Elements {
  template <class M, class At>
  static void load(M& matrix, At at) {
    assign(matrix,
           [&](int, uint row, uint column) { return *(typename M::Component*)at(row, column); });
  }
  template <class M, class At>
  static void store(const M& matrix, At at) {
    for_each_component<M>([&](int c, uint row, uint column) {
      *(typename M::Component*)at(row, column) = matrix.x[c];
    });
  }
};

// The move by ldmatrix or stmatrix, which `I` wraps. Each register of a Matrix holds a block of
// 8 lines of 16 bytes, whose corner lane 0 has. Lane 8j + r points to line r of block j.
template <class I, Layout layout>
struct Blocks {
  template <class M, class At, class Move>
  static void each(At at, Move move) {
    constexpr int words = M::length / M::packed;
    const uint block = threadIdx.x / 8 % I::count, line = threadIdx.x % 8;
#pragma unroll(words <= 8 ? words : 1)
    for (int word = 0; word < words; word += I::count) {
      const Position corner = M::position((word + block) * M::packed, 0);
      move(word * M::packed,
           shared_address(layout == row_major ? at(corner.row + line, corner.column)
                                              : at(corner.row, corner.column + line)));
    }
  }
  template <class M, class At>
  static void load(M& matrix, At at) {
    each<M>(at, [&](int c, u32 address) {
      u32 words[I::count];
      I::run(words, address);
      memcpy(matrix.x + c, words, sizeof words);
    });
  }
  template <class M, class At>
  static void store(const M& matrix, At at) {
    each<M>(at, [&](int c, u32 address) {
      u32 words[I::count];
      memcpy(words, matrix.x + c, sizeof words);
      I::run(words, address);
    });
  }
};

// What a strided access covers of an array.
template <class M>
struct Strided {
  using T = typename M::Component;
  u8* start;
  u64 pitch;
  Layout layout;

  u8* operator()(uint row, uint column) const {
    return (u8*)&element_at<T>(start, pitch, layout, row, column);
  }
  uint number(uint row, uint column) const {
    return layout == row_major ? row * M::columns + column : column * M::rows + row;
  }
  // Where a piece of the tile comes from, and how many of its bytes are there.
  u8* piece(uint line, uint byte, uint, uint&) const { return start + line * pitch + byte; }
};

// What a tensor access covers: a slice that is as large as the matrix. Its tile has a line for each
// run along the innermost axis.
template <class M, class L, class V>
struct Sliced {
  using T = typename M::Component;
  u8* start;
  const L& layout;
  const V& view;

  uint number(uint row, uint column) const {
    uint position;
    view.position(layout, M::columns, row, column, position);
    return position;
  }
  u8* piece(uint line, uint byte, uint length, uint& size) const {
    Block<L::rank> block;
    if (!find_block<true>(layout, (line * length + byte) / sizeof(T), block)) {
      size = 0;
      return start;
    }
    const uint left = layout.dimension[L::rank - 1] - block.coordinate[L::rank - 1];
    size = min(size / uint(sizeof(T)), left) * sizeof(T);
    return start + u64(block.index) * sizeof(T);
  }
};

template <class M>
Strided<M> strided(const M&, u8* start, u64 pitch, Layout layout) {
  return {start, pitch, layout};
}

template <class M, class L, class V>
Sliced<M, L, V> sliced(const M&, u8* start, const L& layout, const V& view) {
  return {start, layout, view};
}

// Calls `copy(shared, global, size)` for each piece of `Size` bytes.
template <Scope scope, int Size, class Tile, class Area, class Copy>
void for_each_piece(const Tile& tile, const Area& area, Copy copy) {
  constexpr uint across = Tile::length / Size;
  share_out<scope>(Tile::lines * across, [&](uint i) {
    const uint line = i / across, byte = i % across * Size;
    uint size = Size;
    u8* global = area.piece(line, byte, Tile::length, size);
    copy(tile.at(line, byte), global, size);
  });
}

// The copy by ld and st.
struct PlainCopy {
  template <Scope scope, class Tile, class Area>
  static void load(const Tile& tile, const Area& area, u8*) {
    barrier<scope>();
    for_each_piece<scope, 16>(tile, area,
                              [](u8* to, u8* from, uint) { *(uint4*)to = *(uint4*)from; });
    barrier<scope>();
  }
  template <Scope scope, class Tile, class Area>
  static void store(const Tile& tile, const Area& area, u8*) {
    barrier<scope>();
    for_each_piece<scope, 16>(tile, area,
                              [](u8* from, u8* to, uint) { *(uint4*)to = *(uint4*)from; });
  }
};

// The copy by cp.async. With `Fills`, it is told how many bytes to read, and zeros follow those.
template <int Size, bool BypassesL1, bool Fills>
struct AsyncCopy {
  template <Scope scope, class Tile, class Area>
  static void load(const Tile& tile, const Area& area, u8*) {
    barrier<scope>();
    for_each_piece<scope, Size>(tile, area, [](u8* shared, u8* global, uint size) {
      const u32 to = shared_address(shared);
      const u64 from = __cvta_generic_to_global(global);
#define CP_ASYNC(level, operands)                                                                \
  asm volatile("cp.async." level ".shared.global " operands ";" ::"r"(to), "l"(from), "n"(Size), \
               "r"(size)                                                                         \
               : "memory")
      if constexpr (BypassesL1 && Fills) CP_ASYNC("cg", "[%0], [%1], %2, %3");
      if constexpr (BypassesL1 && !Fills) CP_ASYNC("cg", "[%0], [%1], %2");
      if constexpr (!BypassesL1 && Fills) CP_ASYNC("ca", "[%0], [%1], %2, %3");
      if constexpr (!BypassesL1 && !Fills) CP_ASYNC("ca", "[%0], [%1], %2");
    });
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    barrier<scope>();
  }
};

template <class Copy, class Tile, class Move, class M, class Area>
void load_via(M& matrix, const Area& area, u8* scratch) {
  const Tile tile{own_tiles<M::scope>()};
  Copy::template load<M::scope>(tile, area, scratch);
  Move::load(matrix, [&](uint row, uint column) {
    return tile.template element<typename M::Component>(area.number(row, column));
  });
  barrier<M::scope>();
}

template <class Copy, class Tile, class Move, class M, class Area>
void store_via(const M& matrix, const Area& area, u8* scratch) {
  const Tile tile{own_tiles<M::scope>()};
  barrier<M::scope>();
  Move::store(matrix, [&](uint row, uint column) {
    return tile.template element<typename M::Component>(area.number(row, column));
  });
  Copy::template store<M::scope>(tile, area, scratch);
  barrier<M::scope>();
}
