// Tensor addressing, which CUDA lacks, after SPV_NV_tensor_addressing and the address
// calculation of SPV_NV_cooperative_matrix2.

enum class Clamp { undefined, constant, clamp_to_edge, repeat, repeat_mirrored };

template <int Rank, Clamp Mode>
struct TensorLayout {
  static constexpr int rank = Rank;
  static constexpr Clamp mode = Mode;
  uint dimension[Rank] = {}, stride[Rank] = {}, offset[Rank] = {}, span[Rank] = {},
       block_size[Rank];
  uint clamp_value = 0;

  TensorLayout() {
    for (uint& size : block_size) size = 1;
  }

  TensorLayout with_block_size(const uint (&sizes)[Rank]) const {
    TensorLayout t = *this;
    for (int i = 0; i < Rank; ++i) t.block_size[i] = sizes[i];
    return t;
  }

  TensorLayout with_dimension(const uint (&dimensions)[Rank]) const {
    TensorLayout t = *this;
    uint blocks = 1;
    for (int i = Rank - 1; i >= 0; --i) {
      t.dimension[i] = t.span[i] = dimensions[i];
      t.offset[i] = 0;
      t.stride[i] = blocks;
      blocks *= (dimensions[i] + block_size[i] - 1) / block_size[i];
    }
    return t;
  }

  TensorLayout with_stride(const uint (&strides)[Rank]) const {
    TensorLayout t = *this;
    for (int i = 0; i < Rank; ++i) t.stride[i] = strides[i];
    return t;
  }

  TensorLayout with_slice(const uint (&pairs)[2 * Rank]) const {
    TensorLayout t = *this;
    for (int i = 0; i < Rank; ++i) {
      t.offset[i] += pairs[2 * i];
      t.span[i] = pairs[2 * i + 1];
    }
    return t;
  }

  TensorLayout with_clamp_value(uint value) const {
    TensorLayout t = *this;
    t.clamp_value = value;
    return t;
  }
};

// Both views give an element's position in the flattened slice, or false if it is clipped.
struct NoView {
  template <class L>
  bool position(const L&, uint columns, uint row, uint column, uint& index) const {
    index = row * columns + column;
    return true;
  }
};

template <bool HasDimensions, int... Permutation>
struct TensorView {
  static constexpr int rank = sizeof...(Permutation);
  uint dimension[rank] = {}, stride[rank] = {};
  uint clip_row = 0, clip_rows = ~0u, clip_column = 0, clip_columns = ~0u;

  TensorView with_dimension(const uint (&dimensions)[rank]) const {
    TensorView v = *this;
    uint size = 1;
    for (int i = rank - 1; i >= 0; --i) {
      v.dimension[i] = dimensions[i];
      v.stride[i] = size;
      size *= dimensions[i];
    }
    return v;
  }

  TensorView with_stride(const uint (&strides)[rank]) const {
    TensorView v = *this;
    for (int i = 0; i < rank; ++i) v.stride[i] = strides[i];
    return v;
  }

  TensorView with_clip(const uint (&clip)[4]) const {
    TensorView v = *this;
    v.clip_row = clip[0];
    v.clip_rows = clip[1];
    v.clip_column = clip[2];
    v.clip_columns = clip[3];
    return v;
  }

  template <class L>
  bool position(const L& layout, uint columns, uint row, uint column, uint& index) const {
    if (row < clip_row || row >= clip_row + clip_rows) return false;
    if (column < clip_column || column >= clip_column + clip_columns) return false;
    TensorView v = *this;
    if constexpr (!HasDimensions) v = with_dimension(layout.span);
    uint rest = (row - clip_row) * min(columns, clip_columns) + column - clip_column;
    constexpr int order[] = {Permutation...};
    index = 0;
    for (int i = rank - 1; i >= 0; --i) {
      index += rest % v.dimension[order[i]] * v.stride[order[i]];
      rest /= v.dimension[order[i]];
    }
    return true;
  }
};

template <int Rank>
struct Block {
  uint index, coordinate[Rank], within[Rank];
};

// False where a load gives the clamp value and a store is dropped.
template <bool is_store, class L>
bool find_block(const L& t, uint position, Block<L::rank>& block) {
  block.index = 0;
  for (int i = L::rank - 1; i >= 0; --i) {
    const int extent = t.dimension[i];
    int x = position % t.span[i] + t.offset[i];
    position /= t.span[i];
    if (L::mode != Clamp::undefined && (x < 0 || x >= extent)) {
      if (is_store || L::mode == Clamp::constant) return false;
      if (L::mode == Clamp::clamp_to_edge) {
        x = min(max(x, 0), extent - 1);
      } else if (L::mode == Clamp::repeat) {
        x = x < 0 ? extent - 1 - ~x % extent : x % extent;
      } else {
        // The mirror is symmetric about 0 and about the last element.
        const uint period = 2 * uint(extent) - 2, phase = (x < 0 ? 0u - x : uint(x)) % period;
        x = min(phase, period - phase);
      }
    }
    block.coordinate[i] = x / t.block_size[i];
    block.within[i] = x % t.block_size[i];
    block.index += block.coordinate[i] * t.stride[i];
  }
  return true;
}

template <bool is_store, class M, class L, class V, class Inside, class Outside>
void for_each_block(const L& layout, const V& view, Inside inside, Outside outside) {
#pragma unroll 1
  for (int c = 0; c < M::length; ++c) {
    const Position at = M::position(c);
    uint position;
    if (!view.position(layout, M::columns, at.row, at.column, position)) continue;
    Block<L::rank> block;
    if (find_block<is_store>(layout, position, block)) {
      inside(c, block);
    } else {
      outside(c);
    }
  }
}

template <class Scalar, int Length, class M, class L, class V, class Decode>
void decode_tensor(M& matrix, u8* base, const L& layout, const V& view, Decode decode) {
  for_each_block<false, M>(
      layout, view,
      [&](int c, const auto& block) {
        matrix.x[c] =
            decode((const Scalar*)base + u64(block.index) * Length, block.coordinate, block.within);
      },
      [&](int c) { matrix.x[c] = from_words<typename M::Component>(layout.clamp_value, 0); });
}

template <class M, class L, class V>
void load_tensor(M& matrix, u8* base, const L& layout, const V& view) {
  using T = typename M::Component;
  decode_tensor<T, 1>(matrix, base, layout, view,
                      [](const T* element, auto, auto) { return *element; });
}

template <class M, class L, class V>
void store_tensor(const M& matrix, u8* base, const L& layout, const V& view) {
  for_each_block<true, M>(
      layout, view,
      [&](int c, const auto& block) { ((typename M::Component*)base)[block.index] = matrix.x[c]; },
      [](int) {});
}
