#include "conformance/generator/boxes.h"

#include "device_runners/cuda/selection.h"
#include "emulator/support/multiples.h"

namespace coopref::generator {
namespace {

constexpr std::uint32_t longest_side = 256;

class BoxWriter {
 public:
  BoxWriter(Draft& draft, const TensorNeeds& needs)
      : draft_(draft),
        choices_(draft.choices),
        needs_(needs),
        store_(needs.direction == Direction::store),
        unit_(16 / size_of(needs.type.component)) {}

  std::optional<TensorPlan> emit() && {
    if (!choose_spans()) return std::nullopt;
    choose_edge();
    for (std::uint32_t axis = 0; axis < rank(); ++axis) place(axis);
    emit_layout();
    return plan_;
  }

 private:
  std::uint32_t rank() const { return static_cast<std::uint32_t>(spans_.size()); }
  /// Offsets and strides must be multiples of 16 bytes.
  std::uint32_t unit_of(std::uint32_t axis) const { return axis + 1 == rank() ? unit_ : 1; }

  std::optional<std::uint32_t> some_divisor(std::uint32_t count, std::uint32_t unit) {
    std::vector<std::uint32_t> all;
    for (std::uint32_t side = unit; side <= std::min(count, longest_side); side += unit) {
      if (count % side == 0) all.push_back(side);
    }
    return all.empty() ? std::nullopt : std::optional(choices_.one_of(all));
  }

  bool choose_spans() {
    const MatrixType& type = needs_.type;
    if (type.rows % unit_ == 0 && choices_.percent(18)) {
      spans_ = {type.columns, type.rows};
      use_view({1, 0});
      return true;
    }
    const auto inner = type.columns % unit_ == 0 && choices_.percent(55)
                           ? type.columns
                           : some_divisor(type.size(), unit_);
    if (!inner) return false;
    const auto axes = choices_.weighted<std::size_t>({{8, 1}, {42, 2}, {22, 3}, {15, 4}, {13, 5}});
    const bool flat = axes == 1 && type.size() <= longest_side;
    spans_ = {flat ? type.size() : *inner};
    std::uint32_t rest = type.size() / spans_[0];
    while (rank() + 1 < axes || (rest > longest_side && rank() + 1 < max_rank)) {
      spans_.insert(spans_.begin(), *some_divisor(rest, 1));
      rest /= spans_[0];
    }
    if (!flat) spans_.insert(spans_.begin(), rest);
    if (rank() > 2 && choices_.percent(20)) {
      std::vector<std::uint32_t> order;
      order.reserve(rank());
      for (std::uint32_t axis = 0; axis < rank(); ++axis) order.push_back(axis);
      choices_.shuffle(order);
      use_view(std::move(order));
    }
    return true;
  }

  void use_view(std::vector<std::uint32_t> permutation) {
    plan_.view = {static_cast<std::uint32_t>(draft_.program().views.size())};
    draft_.program().views.push_back({false, std::move(permutation)});
  }

  /// A store is clipped in any mode. A load can fill only with zeros or with one NaN.
  void choose_edge() {
    const Type type = needs_.type.component;
    const bool may_fill = size_of(type) <= 4 && !needs_.domain.only_moved();
    overruns_ = (store_ || may_fill) && choices_.percent(65);
    mode_ = choices_.one_of(all_of<ClampMode>());
    const bool must_change =
        overruns_ ? !store_ || mode_ == ClampMode::undefined : mode_ == ClampMode::constant;
    if (must_change) mode_ = overruns_ ? ClampMode::constant : ClampMode::undefined;
    fills_with_nan_ = overruns_ && !store_ && is_float(type) && size_of(type) > 1 &&
                      needs_.domain.kind == Domain::Kind::any && choices_.percent(80);
    edge_axis_ = choices_.percent(45) ? rank() - 1 : choices_.below(rank());
    const std::vector<Index> varying = draft_.indices(needs_.type.scope);
    if (varying.empty() || choices_.percent(45)) return;
    moving_axis_ = choices_.below(rank());
    moving_ = choices_.one_of(varying);
  }

  void place(std::uint32_t axis) {
    const std::uint32_t unit = unit_of(axis);
    const std::uint32_t reach =
        spans_[axis] + (moving_ && moving_axis_ == axis ? unit * (moving_->count - 1) : 0);
    const std::uint32_t offset =
        choices_.percent(50) ? 0 : unit * choices_.scaled(1, reach / unit / 4 + 1);
    if (!overruns_ || (axis != edge_axis_ && choices_.percent(85))) {
      offsets_.push_back(offset);
      const std::uint32_t margin = choices_.percent(50) ? 0 : choices_.scaled(1, reach / 4 + 1);
      dimensions_.push_back(std::max(offset + reach + margin, 2U));
      return;
    }
    // A store cannot start before its tensor. A few boxes miss theirs altogether.
    const bool before = !store_ && choices_.percent(45);
    const std::uint32_t far = choices_.percent(4) ? unit * choices_.scaled(1, 1 << 26) : 0;
    offsets_.push_back(before ? -(unit * choices_.scaled(1, reach / unit) + far) : offset + far);
    // TMA clips a store only at multiples of 16 bytes.
    const std::uint32_t step = store_ ? unit : 1;
    dimensions_.push_back(before ? choices_.between(1, reach)
                                 : offset +
                                       step * choices_.between(1, std::max(reach / step - 1, 1U)));
  }

  std::vector<Expr> numbers(Operands values) {
    std::vector<Expr> all;
    all.reserve(values.size());
    for (const std::uint32_t value : values) all.push_back(draft_.number(value));
    return all;
  }

  void emit_layout() {
    plan_.layout = {static_cast<std::uint32_t>(draft_.program().layouts.size())};
    draft_.program().layouts.push_back({rank(), mode_});
    std::vector<std::uint32_t> strides(rank(), 1);
    bool packed = true;
    for (std::uint32_t axis = rank() - 1; axis-- > 0;) {
      const std::uint32_t least = strides[axis + 1] * dimensions_[axis + 1];
      strides[axis] = round_up(least, unit_) + (choices_.percent(30) ? unit_ : 0);
      packed = packed && strides[axis] == least;
    }
    std::vector<Expr> pairs;
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      plan_.blocks += std::size_t{dimensions_[axis] - 1} * strides[axis];
      pairs.push_back(draft_.number(offsets_[axis]));
      if (moving_ && moving_axis_ == axis) {
        pairs.back() = expr::binary(
            Operator::add, pairs.back(),
            expr::binary(Operator::multiply, moving_->value, draft_.number(unit_of(axis))));
      }
      pairs.push_back(draft_.number(spans_[axis]));
    }
    using enum op::LayoutField;
    const auto set = [&](op::LayoutField field, std::vector<Expr> values) {
      const auto source = field == dimension ? std::nullopt : std::optional(plan_.layout);
      draft_.emit(op::SetLayout{plan_.layout, source, field, std::move(values)});
    };
    set(dimension, numbers(dimensions_));
    if (!packed) set(stride, numbers(strides));
    set(slice, std::move(pairs));
    if (fills_with_nan_) set(clamp_value, {draft_.number(tma_nan)});
  }

  Draft& draft_;
  Choices& choices_;
  const TensorNeeds& needs_;
  bool store_;
  std::uint32_t unit_;  // elements in 16 bytes
  std::vector<std::uint32_t> spans_, offsets_, dimensions_;
  ClampMode mode_ = ClampMode::undefined;
  bool overruns_ = false, fills_with_nan_ = false;
  std::uint32_t edge_axis_ = 0, moving_axis_ = 0;
  std::optional<Index> moving_;  // which shifts the box from one execution to the next
  TensorPlan plan_;
};

}  // namespace

std::optional<TensorPlan> emit_box(Draft& draft, const TensorNeeds& needs) {
  return BoxWriter(draft, needs).emit();
}

}  // namespace coopref::generator
