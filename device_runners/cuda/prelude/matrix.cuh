// Matrices in registers, and the operations that need no matrix unit.

enum Scope { subgroup, workgroup };
enum Layout { row_major, column_major };
enum class Use { A, B, accumulator };
enum class Mask { row, column, row_and_column, two_by_two };

template <Scope scope>
void barrier() {
  if constexpr (scope == subgroup) {
    __syncwarp();
  } else {
    __syncthreads();
  }
}

// Elements pass between threads through global memory. Each subgroup has a slot there, and so has
// each workgroup: room to stage one wmma tile, for a tensor map, and then for three matrices.
constexpr int map_offset = 4096, staging_size = map_offset + 256;

template <Scope scope>
u8* staging(u8* scratch) {
  constexpr int subgroups = workgroup_size / 32;
  const u64 slot =
      u64(blockIdx.x) * (subgroups + 1) + (scope == subgroup ? threadIdx.x / 32 : subgroups);
  return scratch + slot * (staging_size + 3 * spill_size);
}

struct Position {
  uint row, column;
};

template <class T, Scope S, int Rows, int Columns, Use U>
struct Matrix {
  using Component = T;
  static constexpr Scope scope = S;
  static constexpr int rows = Rows, columns = Columns;
  static constexpr int threads = S == subgroup ? 32 : workgroup_size;
  static constexpr int length = (Rows * Columns + threads - 1) / threads;
  static constexpr int packed = sizeof(T) >= 4 ? 1 : 4 / sizeof(T);  // elements in a register

  // Whether it is tiled with the fragments of mma.sync, K or else the columns running fastest.
  static constexpr bool native =
      S == subgroup && (U == Use::A   ? Rows % 16 == 0 && Columns % (4 * packed) == 0
                        : U == Use::B ? Rows % (4 * packed) == 0 && Columns % 8 == 0
                                      : Rows % 16 == 0 && Columns % 8 == 0);

  T x[length];

  // PTX ISA, "Matrix Fragments for mma.m16n8k16" and its neighbours.
  static Position position(uint c, uint thread = threadIdx.x % threads) {
    const uint group = thread / 4, member = thread % 4;
    const uint word = c / packed, k = member * packed + c % packed;
    if constexpr (!native) {
      const uint element = (c * threads + thread) % (Rows * Columns);
      // NVRTC 13.0 turns element / 8 * 8 into element here (docs/reference/faults.md), unless
      // it cannot see where the row comes from.
      uint row = element / Columns;
      asm("" : "+r"(row));
      return {row, element % Columns};
    } else if constexpr (U == Use::A) {
      constexpr uint across = Columns / (4 * packed);
      return {word / 2 / across * 16 + word % 2 * 8 + group, word / 2 % across * 4 * packed + k};
    } else if constexpr (U == Use::B) {
      constexpr uint down = Rows / (4 * packed);
      return {word % down * 4 * packed + k, word / down * 8 + group};
    } else {
      constexpr uint across = Columns / 8;
      return {c / 4 / across * 16 + c / 2 % 2 * 8 + group, c / 4 % across * 8 + member * 2 + c % 2};
    }
  }
};

// Small matrices are unrolled into registers; large ones would take too long to compile.
template <class M, class Visit>
void for_each_component(Visit visit) {
#pragma unroll(M::length <= 8 ? M::length : 1)
  for (int c = 0; c < M::length; ++c) {
    const Position at = M::position(c);
    visit(c, at.row, at.column);
  }
}

template <class M, class Value>
void assign(M& matrix, Value value) {
  for_each_component<M>([&](int c, uint row, uint column) { matrix.x[c] = value(c, row, column); });
}

template <class T>
T& element_at(u8* start, u64 pitch, Layout layout, uint row, uint column) {
  return layout == row_major ? ((T*)(start + row * pitch))[column]
                             : ((T*)(start + column * pitch))[row];
}

template <class M>
void load(M& matrix, u8* start, u64 pitch, Layout layout) {
  assign(matrix, [&](int, uint row, uint column) {
    return element_at<typename M::Component>(start, pitch, layout, row, column);
  });
}

template <class M>
void store(const M& matrix, u8* start, u64 pitch, Layout layout) {
  for_each_component<M>([&](int c, uint row, uint column) {
    element_at<typename M::Component>(start, pitch, layout, row, column) = matrix.x[c];
  });
}

// A matrix in the scratch, row by row, where its whole scope can read it.
template <class M>
struct Spilled {
  using T = typename M::Component;
  static constexpr u64 pitch = M::columns * sizeof(T);
  u8* start;

  Spilled(u8* scratch, int which)
      : start(staging<M::scope>(scratch) + staging_size + which * spill_size) {}

  Spilled(const M& matrix, u8* scratch, int which = 0) : Spilled(scratch, which) {
    barrier<M::scope>();
    store(matrix, start, pitch, row_major);
    barrier<M::scope>();
  }

  T& operator()(uint row, uint column) const {
    return element_at<T>(start, pitch, row_major, row, column);
  }
  u8* address(uint row, uint column) const { return (u8*)&(*this)(row, column); }
};

template <bool saturate, class T, class U, Scope S, int Rows, int Columns, Use To, Use From>
void convert_matrix(Matrix<T, S, Rows, Columns, To>& to,
                    const Matrix<U, S, Rows, Columns, From>& from, u8* scratch) {
  if constexpr (To == From && (To == Use::accumulator || sizeof(T) == sizeof(U))) {
    assign(to, [&](int c, uint, uint) { return convert<T, saturate>(from.x[c]); });
  } else {
    const Spilled<Matrix<U, S, Rows, Columns, From>> source(from, scratch);
    assign(to,
           [&](int, uint row, uint column) { return convert<T, saturate>(source(row, column)); });
  }
}

template <class To, class From>
void transpose(To& to, const From& from, u8* scratch) {
  const Spilled<From> source(from, scratch);
  assign(to, [&](int, uint row, uint column) {
    return convert<typename To::Component>(source(column, row));
  });
}

// Each thread folds what its own components need, row by row.
template <Mask mask, class To, class From, class Combine>
void reduce(To& to, const From& from, Combine combine, u8* scratch) {
  const Spilled<From> source(from, scratch);
  constexpr uint height = mask == Mask::row ? 1 : mask == Mask::two_by_two ? 2 : From::rows;
  constexpr uint width = mask == Mask::column ? 1 : mask == Mask::two_by_two ? 2 : From::columns;
  assign(to, [&](int, uint row, uint column) {
    const uint top = row * height % From::rows, left = column * width % From::columns;
    auto value = source(top, left);
#pragma unroll 1
    for (uint i = 1; i < height * width; ++i)
      value = combine(value, source(top + i / width, left + i % width));
    return value;
  });
}
