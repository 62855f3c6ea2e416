// The tile streams of CUTLASS 1.x, which join an iterator to a transformer. Each is one thread's:
// use it within each_invocation. See docs/reference/cpp-dialects.md.
#pragma once

#include <tuple>

#include "coopref/cutlass/tile_iterator.h"

namespace coopref::cutlass {

/// Casts each element, so it neither saturates nor offers a choice of rounding.
template <class Input, class Output>
struct Convert {
  static_assert(std::tuple_size_v<Input> == std::tuple_size_v<Output>,
                "a transformer's two fragments have equally many elements");

  using InputFragment = Input;
  using OutputFragment = Output;

  void transform(const Input& source, Output& destination) const {
    transform(source, 0, destination);
  }

  /// Takes the elements of a longer fragment from `offset` on.
  template <class Longer>
  void transform(const Longer& source, std::size_t offset, Output& destination) const {
    if (offset > source.size() || destination.size() > source.size() - offset) {
      throw InvalidInput("transform: offset leaves too few elements of the source");
    }
    for (std::size_t i = 0; i < destination.size(); ++i) {
      destination[i] = cast(source[offset + i]);
    }
  }

 private:
  using To = Output::value_type;

  static To cast(const To& same) { return same; }
  template <class From>
  static To cast(const From& value) {
    if constexpr (std::is_arithmetic_v<From>) {
      return static_cast<To>(value);
    } else {
      return static_cast<To>(static_cast<float>(value));
    }
  }
};

/// Moves bits unchanged.
template <class Both>
using Copy = Convert<Both, Both>;

namespace detail {

template <class Iterator>
struct StreamParams {
  Iterator::Params iterator;

  StreamParams() = default;
  StreamParams(Iterator::Params params) : iterator(std::move(params)) {}
};

template <class Iterator>
using DefaultPredicate = RegularTilePredicateFunctor<typename Iterator::Traits::Delta>;

}  // namespace detail

/// Fetches tiles, and transforms them.
template <class TileIterator, class FragmentTransformer = Copy<typename TileIterator::Fragment>>
struct TileLoadStream {
  using Iterator = TileIterator;
  using Transformer = FragmentTransformer;
  using Fragment = Iterator::Fragment;
  using TransformedFragment = Transformer::OutputFragment;
  using TensorRef = Iterator::TensorRef;
  using Params = detail::StreamParams<Iterator>;

  Iterator iterator;
  Transformer transformer{};
  Fragment fetched_fragment{};
  TransformedFragment transformed_fragment{};

  TileLoadStream(const Params& params, const TensorRef& ref) : iterator(params.iterator, ref) {}
  explicit TileLoadStream(const Params& params, Coord<3> threadblock_offset = {})
      : iterator(params.iterator, threadblock_offset) {}
  virtual ~TileLoadStream() = default;

  /// Fetches a tile, and moves on to the next.
  virtual void copy() { iterator.load_post_increment(fetched_fragment); }
  /// Transforms what was fetched. Until then, fragment() is stale.
  void commit() { transformer.transform(fetched_fragment, transformed_fragment); }

  /// After the transformer, and before it.
  TransformedFragment& fragment() { return transformed_fragment; }
  Fragment& intermediate_fragment() { return fetched_fragment; }
};

/// Transforms fragments, and stores them as tiles.
template <class TileIterator, class FragmentTransformer = Copy<typename TileIterator::Fragment>>
struct TileStoreStream {
  using Iterator = TileIterator;
  using Transformer = FragmentTransformer;
  using Fragment = Transformer::InputFragment;
  using TransformedFragment = Transformer::OutputFragment;
  using TensorRef = Iterator::TensorRef;
  using Params = detail::StreamParams<Iterator>;

  Iterator iterator;
  Transformer transformer{};
  Fragment source_fragment{};
  TransformedFragment transformed_fragment{};

  TileStoreStream(const Params& params, const TensorRef& ref) : iterator(params.iterator, ref) {}
  explicit TileStoreStream(const Params& params, Coord<3> threadblock_offset = {})
      : iterator(params.iterator, threadblock_offset) {}
  virtual ~TileStoreStream() = default;

  /// Transforms fragment(), stores it as a tile, and moves on to the next.
  void copy() {
    transformer.transform(source_fragment, transformed_fragment);
    store();
  }
  void copy(const Fragment& source) {
    source_fragment = source;
    copy();
  }
  /// `copy` has done all.
  void commit() {}

  /// Before the transformer, and after it.
  Fragment& fragment() { return source_fragment; }
  TransformedFragment& intermediate_fragment() { return transformed_fragment; }

 private:
  virtual void store() { iterator.store_post_increment(transformed_fragment); }
};

/// A TileLoadStream that reads only within the bounds. The predicate is asked anew for each tile.
template <class Iterator, class PredicateFunctor = detail::DefaultPredicate<Iterator>,
          class Transformer = Copy<typename Iterator::Fragment>>
class PredicatedTileLoadStream : public TileLoadStream<Iterator, Transformer> {
 public:
  using Base = TileLoadStream<Iterator, Transformer>;

  PredicatedTileLoadStream(const Base::Params& params, Coord<3> bounds,
                           Coord<3> threadblock_offset = {})
      : Base(params, threadblock_offset), predicate_(bounds) {}

  void copy() override { this->iterator.load_post_increment(this->fetched_fragment, predicate_); }

 private:
  PredicateFunctor predicate_;
};

/// A TileStoreStream that writes only within the bounds.
template <class Iterator, class PredicateFunctor = detail::DefaultPredicate<Iterator>,
          class Transformer = Copy<typename Iterator::Fragment>>
class PredicatedTileStoreStream : public TileStoreStream<Iterator, Transformer> {
 public:
  using Base = TileStoreStream<Iterator, Transformer>;

  PredicatedTileStoreStream(const Base::Params& params, Coord<3> bounds,
                            Coord<3> threadblock_offset = {})
      : Base(params, threadblock_offset), predicate_(bounds) {}

 private:
  void store() override {
    this->iterator.store_post_increment(this->transformed_fragment, predicate_);
  }

  PredicateFunctor predicate_;
};

}  // namespace coopref::cutlass
