#include "conformance/suite/tensor_access.h"

#include <algorithm>
#include <numeric>

#include "emulator/support/multiples.h"

namespace coopref::suite {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr Record record{Type::u8, 4};

/// Extents that hold the matrix: its rows and columns, halved for each further axis.
Numbers extents(const MatrixType& type, std::uint32_t rank) {
  const std::uint32_t rows = type.rows, columns = type.columns;
  if (rank == 1) return {rows * columns};
  if (rank == 2) return {rows, columns};
  if (rank == 3) return {2, divide_up(rows, 2U), columns};
  if (rank == 4) return {2, divide_up(rows, 2U), 2, divide_up(columns, 2U)};
  return {2, 2, divide_up(rows, 4U), 2, divide_up(columns, 2U)};
}

class Writer {
 public:
  Writer(Builder& builder, const TensorAccess& access, const MatrixType& type)
      : b_(builder), access_(access), type_(type), last_(access.rank - 1) {}

  void write() {
    b_.spelling = access_.spelling;
    const Type component = type_.component;
    // A load leaves these values where it is clipped.
    const MatrixId matrix =
        access_.store || access_.clipped ? b_.load(type_, {}) : b_.declare(type_);
    const std::size_t blocks = write_layout();
    const std::optional<ViewId> view = write_view();
    const bool decoded = access_.decoding != Decoding::none;
    const ArrayId array = b_.memory({access_.storage, component},
                                    blocks * (decoded ? record.size() : size_of(component)),
                                    decoded ? record.scalar : component, {});
    if (access_.store)
      return b_.emit(op::StoreTensor{matrix, array, b_.after_guard(array), layout, view});

    op::LoadTensor load{matrix, array, b_.after_guard(array), layout, view};
    if (decoded) load.decoder = b_.declare(decoder());
    if (access_.decoding == Decoding::vector) load.vector_width = access_.vector_width;
    b_.emit(std::move(load));
    b_.store(matrix);
  }

 private:
  static constexpr LayoutId layout{};

  std::vector<Expr> numbers(const Numbers& values) const {
    std::vector<Expr> all;
    for (const std::uint32_t value : values) all.push_back(b_.number(value));
    return all;
  }

  void set(op::LayoutField field, const Numbers& values) {
    b_.emit(op::SetLayout{layout, std::exchange(latest_, layout), field, numbers(values)});
  }

  void choose_slice() {
    spans_ = extents(type_, access_.rank - (access_.slice == Slice::unit_axis));
    if (access_.slice == Slice::unit_axis) spans_.insert(spans_.begin(), 1);
    dimensions_ = spans_;
    if (access_.slice == Slice::wrapped) spans_[last_] = divide_up(spans_[last_], 2U);
    offsets_.assign(access_.rank, 0);
    for (std::uint32_t axis = 0; axis <= last_; ++axis) {
      std::uint32_t &dimension = dimensions_[axis], &offset = offsets_[axis];
      const std::uint32_t margin = axis == last_ ? 3 : 1;
      switch (access_.slice) {
        case Slice::inside:
        case Slice::twice:
          dimension += margin;
          offset = (margin + 1) / 2;
          break;
        case Slice::below:
          dimension += 1;
          offset = -1U;
          break;
        case Slice::above:
          dimension = std::max(dimension, 2U);  // which a mirror needs
          offset = 1;
          break;
        case Slice::far:
          if (axis < last_) break;
          dimension = std::max(dimension / 5, 2U);
          offset = -(spans_[axis] / 2);
          break;
        default:
          break;
      }
    }
  }

  void add_slice(const Numbers& offsets, const Numbers& spans) {
    Numbers values;
    for (std::uint32_t axis = 0; axis <= last_; ++axis)
      values.insert(values.end(), {offsets[axis], spans[axis]});
    set(op::LayoutField::slice, values);
  }

  /// Returns the number of blocks that the tensor spans.
  std::size_t write_layout() {
    using enum op::LayoutField;
    b_.program().layouts.push_back({access_.rank, access_.clamp_mode});
    choose_slice();
    Numbers block(access_.rank, access_.blocks == Blocks::partial ? 2 : 1);
    if (access_.blocks != Blocks::none) {
      block[last_] = access_.blocks == Blocks::even ? access_.vector_width : 6;
      if (access_.blocks == Blocks::even)
        dimensions_[last_] = round_up(dimensions_[last_], access_.vector_width);
      set(block_size, block);
    }
    set(dimension, dimensions_);

    Numbers strides(access_.rank, access_.strides == Strides::spread ? 2 : 1);
    std::size_t blocks = 1;
    for (std::uint32_t axis = last_ + 1; axis-- > 0;) {
      if (axis < last_) {
        strides[axis] = strides[axis + 1] * divide_up(dimensions_[axis + 1], block[axis + 1]) +
                        (access_.strides == Strides::padded);
      }
      blocks += (dimensions_[axis] - 1) / block[axis] * strides[axis];
    }
    if (access_.strides != Strides::packed) set(stride, strides);
    // The bits above the component's must not count.
    if (access_.clamp_mode == ClampMode::constant) set(clamp_value, {0xc2a5b3c4});

    if (access_.slice == Slice::twice) {
      add_slice(Numbers(access_.rank, 5), Numbers(access_.rank, 1));
      for (std::uint32_t& offset : offsets_) offset -= 5;
    }
    if (spans_ != dimensions_ || offsets_ != Numbers(access_.rank)) add_slice(offsets_, spans_);
    return blocks;
  }

  std::optional<ViewId> write_view() {
    using enum View;
    const View kind = access_.view;
    if (kind == none) return std::nullopt;
    const std::uint32_t rank = kind == reshaped ? 3 : kind == strided ? 2 : access_.rank;
    Numbers permutation(rank);
    std::iota(permutation.begin(), permutation.end(), 0U);
    if (kind == reversed) std::ranges::reverse(permutation);
    if (kind == rotated || kind == reshaped)
      std::ranges::rotate(permutation, permutation.begin() + 1);
    const bool has_dimensions = kind == reshaped || kind == strided;
    b_.program().views.push_back({has_dimensions, permutation});

    std::optional<ViewId> source;
    const auto change = [&](op::ViewField field, const Numbers& values) {
      b_.emit(op::SetView{{}, std::exchange(source, ViewId{}), field, numbers(values)});
    };
    if (has_dimensions) change(op::ViewField::dimension, extents(type_, rank));
    if (kind == strided) change(op::ViewField::stride, {1, type_.rows});
    if (access_.clipped) change(op::ViewField::clip, {1, type_.rows - 2, 2, type_.columns - 3});
    return ViewId{};
  }

  /// It depends on the record and on every coordinate, and is below 7, which every type holds.
  Function decoder() const {
    using enum Operator;
    const std::uint32_t rank = access_.rank;
    using expr::argument;
    const Expr place = expr::binary(remainder, argument(2 * rank - 1), expr::u32(record.length));
    Expr sum = expr::unary(Expr::Kind::convert, Type::u32,
                           expr::unary(Expr::Kind::record, record.scalar, place));
    for (std::uint32_t i = 0; i < 2 * rank; ++i)
      sum = expr::binary(add, expr::binary(multiply, std::move(sum), expr::u32(3)), argument(i));
    sum = expr::binary(remainder, std::move(sum), expr::u32(7));
    if (type_.component != Type::u32)
      sum = expr::unary(Expr::Kind::convert, type_.component, std::move(sum));
    return {std::vector(2 * rank, Type::u32), sum, record};
  }

  Builder& b_;
  const TensorAccess& access_;
  const MatrixType& type_;
  std::uint32_t last_;  // the innermost axis
  Numbers spans_, dimensions_, offsets_;
  std::optional<LayoutId> latest_;
};

}  // namespace

bool TensorAccess::is_defined(Type component) const {
  const bool loads_only =
      slice == Slice::wrapped || blocks != Blocks::none || decoding != Decoding::none;
  const std::uint32_t least_rank =
      view == View::rotated                                                               ? 3
      : view == View::reversed || slice == Slice::unit_axis || strides == Strides::padded ? 2
                                                                                          : 1;
  return (!store || !loads_only) && rank >= least_rank &&
         (slice < Slice::below || clamp_mode != ClampMode::undefined) &&
         (clamp_mode != ClampMode::constant || size_of(component) <= 4) &&
         (!clipped || view != View::none) &&
         (decoding == Decoding::none || storage == Storage::buffer) &&
         (decoding != Decoding::vector || blocks != Blocks::none);
}

std::string TensorAccess::name() const {
  std::string text = fmt::format("rank_{}", rank);
  const auto note = [&](auto feature) {
    if (feature != decltype(feature){}) text += fmt::format(".{}", name_of(feature));
  };
  note(clamp_mode);
  note(slice);
  note(strides);
  note(view);
  if (clipped) text += ".clipped";
  note(blocks);
  note(decoding);
  if (vector_width != 2) text += fmt::format("_of_{}", vector_width);
  note(storage);
  note(spelling);
  return text;
}

void TensorAccess::write(Builder& builder, const MatrixType& type) const {
  Writer(builder, *this, type).write();
}

}  // namespace coopref::suite
