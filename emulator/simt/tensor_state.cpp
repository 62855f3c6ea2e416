#include "emulator/simt/tensor_state.h"

#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

void edit(Context& context, TensorEdit which, TensorLayout& layout, Operands given) {
  if (which == TensorEdit::block_size) layout.set_block_size(given);
  if (which == TensorEdit::dimension) layout.set_dimension(context, given);
  if (which == TensorEdit::stride) layout.set_stride(context, given);
  if (which == TensorEdit::slice) layout.slice(context, given);
  if (which == TensorEdit::clamp_value) layout.clamp_value = given[0];
}

void edit(Context& context, TensorEdit which, TensorView& view, Operands given) {
  if (which == TensorEdit::dimension) view.set_dimension(context, given);
  if (which == TensorEdit::stride) view.set_stride(given);
  if (which == TensorEdit::clip) view.clip = {given[0], given[1], given[2], given[3]};
}

/// For lanes that agree on all operands. A field is undefined if any operand is; only a load or a
/// store reports that.
template <class LayoutOrView>
void edit_lanes(Subgroup& s, const EditTensor& step, LayoutOrView state, Mask lanes) {
  Registers& registers = s.registers;
  const std::uint32_t lane = first_lane(lanes);
  LaneValue field;
  if (step.edit != TensorEdit::create) {
    for (const Register at : step.operands) {
      if (has_lane(registers.marked()[at], lane))
        field = LaneValue::unknown(registers.get({at, 32}, lane).origin);
    }
    const auto read = [&](Register at) { return registers.row(at)[lane]; };
    state = read_state(std::move(state), step.operands.front(), read);
    std::array<std::uint32_t, 2 * max_rank> given{};
    const std::size_t count = step.operands.size() - step.result.count;
    for (std::size_t i = 0; i < count; ++i) given[i] = read(step.operands[step.result.count + i]);
    std::optional<Context> silent;
    if (field.undefined != 0) {
      silent.emplace(s.context.profile(), s.context.launch(), Options{.checks = false});
    }
    s.act_as(lane);
    edit(silent ? *silent : s.context, step.edit, state, std::span(given).first(count));
  }
  const Selection selection = registers.select(lanes);
  Register at = step.result.first;
  for_fields(state, [&](Word bits) {
    field.bits = bits;
    registers.fill({at++, 32}, field, selection);
  });
}

}  // namespace

void execute(Subgroup& s, const EditTensor& step) {
  for (Mask rest = s.active(), same = 0; rest != 0; rest &= ~same) {
    same = rest;
    for (const Register at : step.operands) {
      const Mask marked = s.registers.marked()[at];
      same = s.registers.agreeing({at, 1}, same) &
             (has_lane(marked, first_lane(rest)) ? marked : ~marked);
    }
    if (const auto* layout = std::get_if<TensorLayoutType>(&step.type)) {
      edit_lanes(s, step, TensorLayout{*layout}, same);
    } else {
      edit_lanes(s, step, TensorView{std::get<TensorViewType>(step.type)}, same);
    }
  }
}

}  // namespace coopref::simt
