// The tile iterators of CUTLASS 1.x. Each is one thread's: use it within each_invocation.
// See docs/reference/cpp-dialects.md.
#pragma once

#include <array>
#include <cstdint>

#include "coopref/cutlass/layout.h"

namespace coopref::cutlass {

/// Extents along depth, height, width and channels. Width runs faster than height and depth.
template <int D = 1, int H = 1, int W = 1, int C = 1>
struct Shape {
  static constexpr int kD = D, kH = H, kW = W, kC = C;
};

/// One thread's part of a tile.
template <class Element, int Count>
using Fragment = std::array<Element, Count>;

/// A thread makes `Iterations` accesses, `Delta` apart, each of `AccessSize` scalars. They start
/// at the Coord<4> that `ThreadOffset()()` returns.
template <class TileShape, class DeltaShape, class IterationsShape, class ThreadOffsetFunctor,
          int AccessSize = 1>
struct TileTraits {
  using Tile = TileShape;
  using Delta = DeltaShape;
  using Iterations = IterationsShape;
  using ThreadOffset = ThreadOffsetFunctor;
  static constexpr int kAccessSize = AccessSize;
};

/// The axis along which an iterator moves from tile to tile.
struct IteratorAdvance {
  enum Kind { kD, kH, kW };
};

/// Enables an access whose first scalar lies below the bounds.
template <class Delta>
class RegularTilePredicateFunctor {
 public:
  explicit RegularTilePredicateFunctor(Coord<3> bounds) : bounds_(bounds) {}

  bool operator()(Coord<3> iteration, Coord<3> offset) const {
    return offset[0] + iteration[0] * Delta::kD < bounds_[0] &&
           offset[1] + iteration[1] * Delta::kH < bounds_[1] &&
           offset[2] + iteration[2] * Delta::kW < bounds_[2];
  }

 private:
  Coord<3> bounds_;
};

namespace detail {

struct EveryAccess {
  bool operator()(Coord<3>, Coord<3>) const { return true; }
};

/// `Entry` is const for a load.
template <class TileTraits, class Entry, IteratorAdvance::Kind Advance>
class TileIterator {
  using Iterations = TileTraits::Iterations;
  using Delta = TileTraits::Delta;
  using Tile = TileTraits::Tile;
  static constexpr int width = TileTraits::kAccessSize * Iterations::kC;

 public:
  using Traits = TileTraits;
  using Scalar = std::remove_const_t<Entry>;
  using Fragment =
      cutlass::Fragment<Scalar, Iterations::kD * Iterations::kH * Iterations::kW * width>;
  using TensorRef = cutlass::TensorRef<Entry, layout::RowMajor>;

  /// Strides count scalars.
  struct Params {
    Ptr<Entry> pointer;
    std::int64_t stride_d = 0, stride_h = 0, stride_w = 1;

    int initialize(Ptr<Entry> start, std::int64_t d, std::int64_t h, std::int64_t w) {
      *this = {std::move(start), d, h, w};
      return 0;
    }
  };

  explicit TileIterator(Params params, Coord<3> block_offset = {}) : params_(std::move(params)) {
    const Coord<4> thread_offset = typename Traits::ThreadOffset()();
    for (int axis = 0; axis < 3; ++axis) offset_[axis] = block_offset[axis] + thread_offset[axis];
  }

  /// The reference supplies the pointer and the distance between rows.
  TileIterator(const Params& params, const TensorRef& ref)
      : TileIterator({ref.data(), params.stride_d, ref.layout().stride(0), params.stride_w}) {}

 protected:
  /// Calls `move(pointer, index in the fragment)` for each scalar of each enabled access.
  void for_each_scalar(const auto& predicate, const auto& move) const {
    const auto& [pointer, stride_d, stride_h, stride_w] = params_;
    int index = 0;
    for (int d = 0; d < Iterations::kD; ++d) {
      for (int h = 0; h < Iterations::kH; ++h) {
        for (int w = 0; w < Iterations::kW; ++w, index += width) {
          if (!predicate(Coord<3>{d, h, w}, offset_)) continue;
          // As in CUTLASS, a step in depth counts rows.
          const Ptr<Entry> access =
              pointer +
              (offset_[0] * stride_d + (offset_[1] + d * Delta::kD + h * Delta::kH) * stride_h +
               (offset_[2] + w * Delta::kW) * stride_w);
          for (int i = 0; i < width; ++i) move(access + i, index + i);
        }
      }
    }
  }

  void advance() { offset_[Advance] += std::array{Tile::kD, Tile::kH, Tile::kW}[Advance]; }

 private:
  Params params_;
  Coord<3> offset_;  // of this thread's first access to the present tile
};

}  // namespace detail

/// Reads tiles into fragments. A disabled access leaves its part of the fragment as it was.
template <class Traits, class Scalar, IteratorAdvance::Kind Advance = IteratorAdvance::kH>
struct TileLoadIterator : detail::TileIterator<Traits, const Scalar, Advance> {
  using detail::TileIterator<Traits, const Scalar, Advance>::TileIterator;

  template <class Predicate = detail::EveryAccess>
  void load(typename TileLoadIterator::Fragment& fragment, const Predicate& predicate = {}) const {
    this->for_each_scalar(predicate, [&](const auto& from, int i) { fragment[i] = from[0]; });
  }

  /// Then moves on by one tile.
  void load_post_increment(typename TileLoadIterator::Fragment& fragment,
                           const auto&... predicate) {
    load(fragment, predicate...);
    this->advance();
  }
};

/// Writes fragments to tiles. A disabled access writes nothing.
template <class Traits, class Scalar, IteratorAdvance::Kind Advance = IteratorAdvance::kH>
struct TileStoreIterator : detail::TileIterator<Traits, Scalar, Advance> {
  using detail::TileIterator<Traits, Scalar, Advance>::TileIterator;

  template <class Predicate = detail::EveryAccess>
  void store(const typename TileStoreIterator::Fragment& fragment,
             const Predicate& predicate = {}) const {
    this->for_each_scalar(predicate, [&](const auto& to, int i) { to[0] = fragment[i]; });
  }

  /// Then moves on by one tile.
  void store_post_increment(const typename TileStoreIterator::Fragment& fragment,
                            const auto&... predicate) {
    store(fragment, predicate...);
    this->advance();
  }
};

}  // namespace coopref::cutlass
