// OpAccessChain: from a pointer to a composite to a pointer to a part of it.
#include <algorithm>

#include "emulator/spirv/memory_access.h"
#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

/// One index that is known only at run time.
struct Indexing {
  Cell result, base, index;
  Number number;  // of the index
  Bits stride;
  std::uint32_t length;  // 0 where only the end of the memory bounds it
  bool in_registers;
  const DataType* matrix;  // if the index picks a component of one

  Bits address(const Subgroup& s, Bits start, Bits given, std::uint32_t lane, bool live) const {
    const std::int64_t at = number.signed_value(given);
    if (length != 0 && static_cast<Bits>(at) >= length) [[unlikely]] {
      if (live) report(s, at, lane);
      // If the run goes on, other variables must not be harmed.
      if (in_registers) return start;
    }
    // An index so large that it would lead into another memory only leads far out of this one.
    constexpr std::int64_t far = Address::bias / 256;
    std::int64_t distance = 0;
    if (__builtin_mul_overflow(at, stride, &distance)) distance = far;
    return start + (in_registers ? distance : std::clamp(distance, -far, far));
  }

  void report(const Subgroup& s, std::int64_t at, std::uint32_t lane) const {
    s.act_as(lane);
    if (matrix) check_component(s.context, matrix->matrix, matrix->lanes, std::min<Bits>(at, ~0U));
    s.context.report(Rule::out_of_bounds, fmt::format("takes element {} of only {}", at, length));
  }

  void operator()(Subgroup& s) const {
    Registers& registers = s.registers;
    const Register &start = registers[base], &given = registers[index];
    const Mask undefined = start.undefined | given.undefined, live = s.active() & ~undefined;
    if (!start.varies && !given.varies) {
      const Bits value = address(s, start.value, given.value, first_lane(live), live != 0);
      return registers.set(result, value, undefined, s.idle());
    }
    std::array<LaneValues, 3> spare;
    const Bits* starts = registers.values(base, spare[0]);
    const Bits* indices = registers.values(index, spare[1]);
    for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
      spare[2][lane] = address(s, starts[lane], indices[lane], lane, has_lane(live, lane));
    }
    registers.set_each(result, spare[2].data(), undefined, s.idle());
  }
};

class Chain {
 public:
  Chain(Builder& builder, const Value& base)
      : b_(builder),
        base_(base),
        pointer_(base),
        target_(base.type->element),
        in_registers_(base.type->points_to_registers()) {}

  void descend(const Value& index) {
    const DataType& whole = *target_;
    if (whole.is(DataType::Kind::structure)) {
      const DataType::Member& member = whole.members[b_.bits(index)];
      offset_ += in_registers_ ? member.cell : member.offset;
      target_ = member.type;
      return;
    }
    target_ = whole.element;
    if (whole.is_matrix()) {
      if (whole.lanes.evidence == Evidence::assumed) b_.note(Caveat::lane_layout);
      offset_ += RegisterAddress::component_step;
      return advance(index, RegisterAddress::component_step, whole.lanes.length, &whole);
    }
    // Robust access is about buffers, not the arrays in them.
    const bool robust = b_.dispatch.robust && base_.type->storage != spv::StorageClass::Workgroup &&
                        !in_registers_ && robustness_of(base_) != Transfer::Robustness::never;
    advance(index, in_registers_ ? target_->cells : whole.stride, robust ? 0 : whole.count,
            nullptr);
  }

  void advance(const Value& index, Bits stride, std::uint32_t length, const DataType* matrix) {
    if (b_.is_known(index) && b_.bits(index) < (length == 0 ? 128 : length)) {
      offset_ += b_.bits(index) * stride;
      return;
    }
    const Value start = settled();
    pointer_ = b_.temporary(*base_.type);
    b_.emit(Indexing{pointer_.cell, start.cell, index.cell, number_of(b_, *index.type), stride,
                     length, in_registers_, matrix});
  }

  /// Its type is not the declared one, since a member's layout may come from its structure.
  Value result() {
    Value value = settled();
    DataType& type = b_.add_type(*base_.type);
    type.element = target_;
    value.type = &type;
    value.resource = base_.resource;
    return value;
  }

 private:
  /// Adds the constant indices so far.
  Value settled() {
    const Bits offset = std::exchange(offset_, 0);
    if (offset == 0) return pointer_;
    if (b_.is_known(pointer_)) return b_.constant(*base_.type, b_.bits(pointer_) + offset);
    return emit(b_, Op::OpIAdd, pointer_, b_.constant(*base_.type, offset));
  }

  Builder& b_;
  Value base_, pointer_;
  const DataType* target_;
  bool in_registers_;
  Bits offset_ = 0;
};

}  // namespace

Value emit_access_chain(Builder& builder, const Value& base, const std::vector<Value>& indices) {
  Chain chain(builder, base);
  std::span rest(indices);
  const Instruction& in = builder.instruction();
  if (in.opcode == Op::OpPtrAccessChain || in.opcode == Op::OpInBoundsPtrAccessChain) {
    chain.advance(rest.front(), builder.type(builder.module.definition(in[0]).type).stride, 0,
                  nullptr);
    rest = rest.subspan(1);
  }
  for (const Value& index : rest) chain.descend(index);
  return chain.result();
}

}  // namespace coopref::spirv
