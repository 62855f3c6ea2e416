#include "conformance/generator/tensors.h"

#include <numeric>

#include "conformance/generator/boxes.h"
#include "device_runners/cuda/selection.h"
#include "emulator/support/multiples.h"

namespace coopref::generator {
namespace {

using Values = std::vector<std::uint32_t>;

class TensorWriter {
 public:
  TensorWriter(Draft& draft, const TensorNeeds& needs)
      : draft_(draft),
        choices_(draft.choices),
        needs_(needs),
        store_(needs.direction == Direction::store) {}

  TensorPlan emit() && {
    layout_.type = {some_rank(), some_clamp_mode()};
    const std::uint32_t positions = choices_.percent(55) ? emit_view() : needs_.type.size();
    choose_slice(positions);
    emit_layout();
    return plan_;
  }

 private:
  std::uint32_t rank() const { return layout_.type.rank; }

  std::uint32_t some_rank() {
    return choices_.weighted<std::uint32_t>({{14, 1}, {38, 2}, {22, 3}, {14, 4}, {12, 5}});
  }

  ClampMode some_clamp_mode() {
    const ClampMode mode = choices_.one_of(all_of<ClampMode>());
    const bool too_wide =
        mode == ClampMode::constant && !store_ && size_of(needs_.type.component) > 4;
    return too_wide ? ClampMode::repeat : mode;
  }

  /// Extents whose product reaches `count`. A load may also fall short, and wrap around.
  Values extents(std::uint32_t count, std::uint32_t axes) {
    if (axes == 2 && count == needs_.type.size() && choices_.percent(50)) {
      return choices_.percent(70) ? Values{needs_.type.rows, needs_.type.columns}
                                  : Values{needs_.type.columns, needs_.type.rows};
    }
    if (!store_ && choices_.percent(10)) count = choices_.between(1, count);
    const bool exact = choices_.percent(60);
    Values all;
    while (all.size() + 1 < axes) {
      std::uint32_t extent = choices_.scaled(1, std::min(count, axes - all.size() > 2 ? 9U : 40U));
      if (extent == 1 && count > 1 && choices_.percent(70)) extent = 2;
      while (exact && count % extent != 0) --extent;
      all.push_back(extent);
      count = divide_up(count, extent);
    }
    all.push_back(count + (exact ? 0 : choices_.below(3)));
    choices_.shuffle(all);
    return all;
  }

  std::vector<Expr> numbers(Operands values) {
    std::vector<Expr> all;
    for (const std::uint32_t value : values) all.push_back(draft_.number(value));
    return all;
  }

  /// Values for a mutator whose effect a later one undoes.
  Values noise(std::size_t count) {
    Values all(count);
    for (std::uint32_t& value : all) value = choices_.between(1, 40);
    return all;
  }

  /// Returns how many positions of the slice the view can reach.
  std::uint32_t emit_view() {
    TensorViewType type{choices_.percent(45)};
    type.permutation.resize(type.has_dimensions ? some_rank() : rank());
    std::iota(type.permutation.begin(), type.permutation.end(), 0U);
    if (choices_.percent(80)) choices_.shuffle(type.permutation);
    const ViewId id{static_cast<std::uint32_t>(draft_.program().views.size())};
    draft_.program().views.push_back(type);
    plan_.view = id;

    std::vector<std::pair<op::ViewField, Values>> steps;
    const Values clip = choices_.percent(40) ? some_clip() : Values{};
    std::uint32_t positions = needs_.type.size();
    if (!clip.empty()) {
      const std::uint32_t rows = needs_.type.rows - std::min(clip[0], needs_.type.rows);
      positions = std::max(std::min(rows, clip[1]) * std::min(needs_.type.columns, clip[3]), 1U);
    }
    if (choices_.percent(10)) steps.emplace_back(op::ViewField::stride, noise(type.rank()));
    if (type.has_dimensions) {
      const Values dimensions = extents(positions, type.rank());
      steps.emplace_back(op::ViewField::dimension, dimensions);
      positions = std::reduce(dimensions.begin(), dimensions.end(), 1U, std::multiplies());
      if (choices_.percent(45))
        steps.emplace_back(op::ViewField::stride, view_strides(dimensions, positions));
    }
    if (!clip.empty()) {
      plan_.clipped = true;
      steps.emplace(steps.begin() + choices_.below(steps.size() + 1), op::ViewField::clip, clip);
      if (choices_.percent(15)) steps.emplace(steps.begin(), op::ViewField::clip, noise(4));
    }
    std::optional<ViewId> source;
    for (const auto& [field, values] : steps)
      draft_.emit(op::SetView{id, std::exchange(source, id), field, numbers(values)});
    return positions;
  }

  Values some_clip() {
    Values clip;
    for (const std::uint32_t size : {needs_.type.rows, needs_.type.columns}) {
      const std::uint32_t offset = choices_.percent(35) ? 0 : choices_.scaled(1, size);
      const std::uint32_t span = choices_.percent(15)  ? ~0U - offset
                                 : choices_.percent(3) ? 0
                                                       : choices_.between(1, size + 4);
      clip.insert(clip.end(), {offset, span});
    }
    return clip;
  }

  /// The axes are packed in some order, with gaps. For a load they may overlap or broadcast.
  Values view_strides(const Values& dimensions, std::uint32_t& positions) {
    Values order(dimensions.size()), strides(dimensions.size());
    std::iota(order.begin(), order.end(), 0U);
    choices_.shuffle(order);
    positions = 1;
    for (const std::uint32_t axis : order) {
      strides[axis] = positions + (choices_.percent(25) ? choices_.between(1, 2) : 0);
      if (!store_ && choices_.percent(25))
        strides[axis] = choices_.percent(50) ? 0 : choices_.below(positions + 1);
      positions += (dimensions[axis] - 1) * strides[axis];
    }
    return strides;
  }

  void choose_slice(std::uint32_t positions) {
    spans_ = extents(positions, rank());
    const std::vector<Index> varying = draft_.indices(needs_.type.scope);
    if (!varying.empty() && choices_.percent(50)) {
      moving_ = {choices_.below(rank()), choices_.one_of(varying), choices_.between(1, 3)};
    }
    const bool clamps = layout_.type.clamp_mode != ClampMode::undefined;
    const std::uint32_t surely_overrun = choices_.percent(90) ? choices_.below(rank()) : max_rank;
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      const std::uint32_t reach =
          spans_[axis] +
          (moving_ && moving_->axis == axis ? moving_->step * (moving_->index.count - 1) : 0);
      if (clamps && (axis == surely_overrun || choices_.percent(20))) {
        overrun(reach);
        continue;
      }
      const std::uint32_t margin = reach / 4 + 1;
      const std::uint32_t offset = choices_.percent(50) ? 0 : choices_.scaled(1, margin);
      const bool vast = axis == 0 && choices_.percent(4);
      offsets_.push_back(offset);
      touched_.push_back(offset + reach);
      dimensions_.push_back(vast ? choices_.between(offset + reach, INT32_MAX)
                                 : offset + reach +
                                       (choices_.percent(50) ? 0 : choices_.scaled(1, margin)));
    }
  }

  /// An axis on which the slice, `reach` long, may stick out at either end, or miss altogether.
  void overrun(std::uint32_t reach) {
    const ClampMode mode = layout_.type.clamp_mode;
    const bool needs_elements = !store_ && mode != ClampMode::constant;
    const std::uint32_t least = needs_elements && mode == ClampMode::repeat_mirrored ? 2 : 1;
    const std::uint32_t dimension =
        !needs_elements && choices_.percent(2) ? 0
        : choices_.percent(25)
            ? choices_.scaled(least, reach + 1)
            : choices_.between(std::max(least, reach / 2), reach + reach / 4 + 2);
    const std::uint32_t distance = choices_.percent(8) ? choices_.scaled(0, INT32_MAX - reach - 64)
                                                       : choices_.scaled(0, reach + 1);
    dimensions_.push_back(dimension);
    touched_.push_back(dimension);
    offsets_.push_back(choices_.percent(50) ? -distance : distance);
  }

  void set(op::LayoutField field, std::vector<Expr> values) {
    const std::optional<LayoutId> source = latest_;
    if (!latest_ || choices_.percent(8)) {
      latest_ = {static_cast<std::uint32_t>(draft_.program().layouts.size())};
      draft_.program().layouts.push_back(layout_.type);
    }
    draft_.emit(op::SetLayout{*latest_, source, field, std::move(values)});
  }

  void set_block_size() {
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      const bool blocked = !store_ && choices_.percent(axis + 1 == rank() ? 85 : 40);
      layout_.block_size[axis] = !blocked               ? 1
                                 : choices_.percent(60) ? 2U << choices_.below(5)
                                                        : choices_.between(2, 13);
    }
    set(op::LayoutField::block_size, numbers(std::span(layout_.block_size).first(rank())));
  }

  void pack_strides(std::uint32_t innermost, std::uint32_t chance_of_gap) {
    layout_.stride[rank() - 1] = innermost;
    for (std::uint32_t axis = rank() - 1; axis-- > 0;) {
      const auto least =
          static_cast<std::uint32_t>(layout_.least_stride(axis, layout_.stride[axis + 1]));
      layout_.stride[axis] =
          least + (choices_.percent(chance_of_gap) ? choices_.scaled(1, least / 4 + 2) : 0);
    }
  }

  void set_stride() {
    pack_strides(choices_.weighted<std::uint32_t>({{78, 1}, {10, 2}, {5, 3}, {store_ ? 0 : 7, 0}}),
                 60);
    set(op::LayoutField::stride, numbers(std::span(layout_.stride).first(rank())));
  }

  void set_clamp_value() {
    const Type type = needs_.type.component;
    const Bits beyond = choices_.word() & ~format_of(type).mask();
    set(op::LayoutField::clamp_value,
        {draft_.number(static_cast<std::uint32_t>(beyond | draw(choices_, type, needs_.domain)))});
  }

  /// Slices add up, so all but the last take an arbitrary part of the offsets.
  void add_slice(bool last) {
    std::vector<Expr> values;
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      const std::uint32_t part = last ? offsets_[axis] : choices_.below(41) - 20;
      offsets_[axis] -= part;
      values.push_back(draft_.number(part));
      if (last && moving_ && moving_->axis == axis) {
        values.back() = expr::binary(
            Operator::add, values.back(),
            expr::binary(Operator::multiply, moving_->index.value, draft_.number(moving_->step)));
      }
      values.push_back(draft_.number(last ? spans_[axis] : choices_.between(1, 40)));
    }
    set(op::LayoutField::slice, std::move(values));
  }

  void emit_layout() {
    using enum op::LayoutField;
    // Setting the dimensions wipes strides and slices, so before it these are noise.
    std::vector<op::LayoutField> before, after;
    const auto anywhere = [&](op::LayoutField field, std::uint32_t early) {
      (choices_.percent(early) ? before : after).push_back(field);
    };
    if (draft_.offers(Feature::block_loads) && choices_.percent(needs_.decoded ? 90
                                                                : store_       ? 5
                                                                               : 12))
      anywhere(block_size, 75);
    // A new layout's clamp value is 0, which the domains that are only moved do not hold.
    const bool fills = layout_.type.clamp_mode == ClampMode::constant;
    if ((fills && needs_.domain.only_moved()) || choices_.percent(fills ? 85 : 8))
      anywhere(clamp_value, 35);
    for (const op::LayoutField field : {dimension, stride, slice}) {
      if (choices_.percent(6)) before.push_back(field);
    }
    if (choices_.percent(45)) after.push_back(stride);
    const bool whole = !moving_ && spans_ == dimensions_ && offsets_ == Values(rank());
    std::uint32_t slices = whole && choices_.percent(70) ? 0 : choices_.percent(80) ? 1 : 2;
    after.insert(after.end(), slices, slice);
    choices_.shuffle(before);
    choices_.shuffle(after);

    const auto set_dimension = [&](const Values& values) {
      std::ranges::copy(values, layout_.dimension.begin());
      pack_strides(1, 0);
      set(dimension, numbers(values));
    };
    for (const bool early : {true, false}) {
      if (!early) set_dimension(dimensions_);
      for (const op::LayoutField field : early ? before : after) {
        switch (field) {
          case block_size:
            set_block_size();
            break;
          case dimension:
            set_dimension(noise(rank()));
            break;
          case stride:
            set_stride();
            break;
          case clamp_value:
            set_clamp_value();
            break;
          case slice:
            early ? set(slice, numbers(noise(2 * rank()))) : add_slice(--slices == 0);
            break;
        }
      }
    }
    plan_.layout = *latest_;
    plan_.innermost_block_size = layout_.block_size[rank() - 1];
    for (std::uint32_t axis = 0; axis < rank(); ++axis) {
      plan_.blocks += std::size_t{(std::max(touched_[axis], 1U) - 1) / layout_.block_size[axis]} *
                      layout_.stride[axis];
    }
  }

  /// An offset that differs between executions.
  struct Moving {
    std::uint32_t axis;
    Index index;
    std::uint32_t step;
  };

  Draft& draft_;
  Choices& choices_;
  const TensorNeeds& needs_;
  bool store_;
  Values dimensions_, offsets_, spans_;  // what the layout must end up with
  Values touched_;                       // no coordinate that is used reaches these
  std::optional<Moving> moving_;
  TensorLayout layout_;  // block sizes, dimensions and strides after the mutators so far
  std::optional<LayoutId> latest_;
  TensorPlan plan_;
};

}  // namespace

TensorPlan emit_tensor(Draft& draft, const TensorNeeds& needs) {
  if (has_sm80_instructions(draft.listed) && !needs.decoded && draft.choices.percent(65)) {
    if (const auto box = emit_box(draft, needs)) return *box;
  }
  return TensorWriter(draft, needs).emit();
}

}  // namespace coopref::generator
