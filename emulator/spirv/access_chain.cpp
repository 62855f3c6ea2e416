// OpAccessChain: from a pointer to a composite to a pointer to a part of it.
#include "emulator/spirv/arithmetic.h"
#include "emulator/spirv/memory_access.h"

namespace coopref::spirv {
namespace {

class Chain {
 public:
  Chain(Builder& builder, const Value& base)
      : b_(builder),
        base_(base),
        target_(&target_of(builder, base)),
        in_registers_(base.type->points_to_registers()) {}

  void descend(const Value& index) {
    const DataType& whole = *target_;
    if (whole.is(DataType::Kind::structure) && b_.bits(index) < whole.members.size()) {
      const DataType::Member& member = whole.members[b_.bits(index)];
      offset_ += in_registers_ ? member.word : member.offset;
      target_ = member.type;
      return;
    }
    if (!whole.element) b_.reject("an index leads to no part");
    target_ = whole.element;
    if (const simt::MatrixKind* matrix = whole.matrix) {
      constexpr Bits step = simt::RegisterAddress::component_step;
      b_.use(whole);
      if (matrix->lanes.evidence == Evidence::assumed) b_.note(Inexactness::lane_layout);
      offset_ += step;
      return advance(index, step, matrix->lanes.length, matrix);
    }
    // Robust access is about buffers, not the arrays in them.
    advance(index, in_registers_ ? target_->words : whole.stride,
            is_robust(b_, base_) ? 0 : whole.count, nullptr);
  }

  void advance(const Value& index, Bits stride, std::uint32_t length,
               const simt::MatrixKind* matrix) {
    if (!index.type->is_scalar()) b_.reject("an index is no scalar");
    // What a counted index extracts from a constant would be a constant.
    const bool is_counted =
        b_.is_counted(index) && b_.instruction().opcode != Op::OpVectorExtractDynamic;
    // SPIR-V reads every index as signed.
    const auto at =
        static_cast<Bits>(ScalarType{.width = index.type->width}.signed_value(b_.bits(index)));
    if ((b_.is_known(index) || is_counted) && at < (length == 0 ? 128 : length)) {
      offset_ += at * stride;
      base_.by_counter |= is_counted;
    } else {
      steps_.push_back({0, 0, index.scalar(), stride, 0, length, in_registers_, matrix});
    }
  }

  /// Its type is not the declared one, since a member's layout may come from its structure.
  Value result() {
    Value pointer = base_;
    if (b_.is_known(base_)) {
      pointer = b_.constant(*base_.type, b_.bits(base_) + std::exchange(offset_, 0));
    } else if (steps_.empty() && offset_ != 0) {
      pointer = compute(b_, ScalarOp::iadd, {base_, b_.constant(*base_.type, offset_)});
    }
    const Value moved = steps_.empty() ? pointer : b_.temporary(*base_.type);
    for (simt::Index& step : steps_) {
      step.result = moved.first;
      step.base = std::exchange(pointer, moved).first;
      step.displacement = std::exchange(offset_, 0);
      b_.emit(step);
    }
    DataType& type = b_.add_type(*base_.type);
    type.element = target_;
    pointer.type = &type;
    pointer.resource = base_.resource;
    pointer.by_counter = base_.by_counter;
    return pointer;
  }

 private:
  Builder& b_;
  Value base_;
  const DataType* target_;
  bool in_registers_;
  Bits offset_ = 0;                 // of the constant indices
  std::vector<simt::Index> steps_;  // for the others
};

}  // namespace

Value emit_access_chain(Builder& builder, const Value& base, const std::vector<Value>& indices) {
  Chain chain(builder, base);
  std::span rest(indices);
  const Instruction& in = builder.instruction();
  if (in.opcode == Op::OpPtrAccessChain || in.opcode == Op::OpInBoundsPtrAccessChain) {
    chain.advance(builder.value(in[1]), builder.type(builder.module.definition(in[0]).type).stride,
                  0, nullptr);
    rest = rest.subspan(1);
  }
  for (const Value& index : rest) chain.descend(index);
  return chain.result();
}

}  // namespace coopref::spirv
