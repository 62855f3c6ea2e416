// The OpGroupNonUniform instructions.
#include "emulator/spirv/arithmetic.h"

namespace coopref::spirv {
namespace {

using Source = simt::Shuffle::Source;
using Span = simt::ReduceLanes::Span;
using spv::GroupOperation;

std::optional<Source> source_of(Op opcode) {
  using enum Op;
  // clang-format off
  switch (opcode) {
    case OpGroupNonUniformBroadcastFirst: return Source::first;
    case OpGroupNonUniformBroadcast: return Source::broadcast;
    case OpGroupNonUniformShuffle: return Source::given;
    case OpGroupNonUniformShuffleXor: return Source::exclusive_or;
    case OpGroupNonUniformShuffleUp: return Source::below;
    case OpGroupNonUniformShuffleDown: return Source::above;
    case OpGroupNonUniformQuadSwap: return Source::quad_swap;
    case OpGroupNonUniformQuadBroadcast: return Source::in_quad;
    case OpGroupNonUniformRotateKHR: return Source::rotated;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<ScalarOp> combiner_of(Op opcode) {
  using enum Op;
  using enum ScalarOp;
  // clang-format off
  switch (opcode) {
    case OpGroupNonUniformIAdd: return iadd;
    case OpGroupNonUniformIMul: return imultiply;
    case OpGroupNonUniformFAdd: return fadd;
    case OpGroupNonUniformFMul: return fmultiply;
    case OpGroupNonUniformSMin: return smin;
    case OpGroupNonUniformSMax: return smax;
    case OpGroupNonUniformUMin: return umin;
    case OpGroupNonUniformUMax: return umax;
    case OpGroupNonUniformFMin: return fmin;
    case OpGroupNonUniformFMax: return fmax;
    case OpGroupNonUniformLogicalAnd:
    case OpGroupNonUniformBitwiseAnd: return bit_and;
    case OpGroupNonUniformLogicalOr:
    case OpGroupNonUniformBitwiseOr: return bit_or;
    case OpGroupNonUniformLogicalXor:
    case OpGroupNonUniformBitwiseXor: return bit_xor;
    default: return std::nullopt;
  }
  // clang-format on
}

Bits identity_of(ScalarOp op, const ScalarType& type) {
  using enum ScalarOp;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // clang-format off
  switch (op) {
    case imultiply: return 1;
    case fmultiply: return from_double(type.format, 1);
    case smin: return type.mask() >> 1;
    case smax: return (type.mask() >> 1) + 1;
    case umin:
    case bit_and: return type.mask();
    case fmin: return from_double(type.format, infinity);
    case fmax: return from_double(type.format, -infinity);
    default: return 0;
  }
  // clang-format on
}

std::uint32_t cluster_size(const Builder& b) {
  const Instruction& in = b.instruction();
  const std::uint32_t whole = b.program.launch.subgroup_size;
  const std::uint32_t size = in.operands.size() > 3 ? b.literal(in[3]) : whole;
  if (!std::has_single_bit(size) || size > whole) {
    throw BrokenRule(Rule::invalid_launch,
                     fmt::format("{}: {}: clusters of {} do not divide a subgroup of {}",
                                 Rule::invalid_launch, b.module.describe(in.site), size, whole));
  }
  return size;
}

Value emit_shuffle(Builder& b, Source source, const Value& value, simt::Scalar operand = {}) {
  const Value result = b.temporary(*value.type);
  b.emit(simt::Shuffle{source, result.first, value.range(), operand, cluster_size(b)});
  return result;
}

Value emit_reduction(Builder& b, ScalarOp op, const Value& value, Span span = Span::cluster) {
  const Value result = b.temporary(*value.type);
  const ScalarType type = scalar_type_of(b, *value.type);
  for (std::uint32_t word = 0; word < value.type->words; word += value.type->scalar().words) {
    b.emit(simt::ReduceLanes{span,
                             {op, type, type},
                             identity_of(op, type),
                             result.first + word,
                             value.first + word,
                             cluster_size(b)});
  }
  return result;
}

Value lower_reduction(Builder& b, const Instruction& in, ScalarOp op) {
  const auto operation = static_cast<GroupOperation>(in[1]);
  if (operation > GroupOperation::ClusteredReduce) b.lacks("partitions");
  if (op == ScalarOp::fadd || op == ScalarOp::fmultiply) b.note(Inexactness::order);
  return emit_reduction(b, op, b.value(in[2]),
                        operation == GroupOperation::InclusiveScan   ? Span::inclusive
                        : operation == GroupOperation::ExclusiveScan ? Span::exclusive
                                                                     : Span::cluster);
}

Value all_equal(Builder& b, const Value& value) {
  const bool floats = value.type->scalar().is(DataType::Kind::floating);
  const Value first = emit_shuffle(b, Source::first, value);
  Value all = b.constant(b.boolean(), 1);
  for (std::uint32_t word = 0; word < value.type->words; word += value.type->scalar().words) {
    const DataType& scalar = value.type->scalar();
    const Value same = compute(b, floats ? ScalarOp::fequal : ScalarOp::iequal, b.boolean(),
                               {first.as(scalar, word), value.as(scalar, word)});
    all = compute(b, ScalarOp::bit_and, {all, same});
  }
  return emit_reduction(b, ScalarOp::bit_and, all);
}

/// The bits of a ballot that stand for lanes.
Value ballot_of(Builder& b, Id id) {
  const DataType& wide = b.integer(64);
  const Value all = b.constant(wide, simt::first_lanes(b.program.launch.subgroup_size));
  return compute(b, ScalarOp::bit_and, {b.value(id).as(wide), all});
}

/// The value if `lesser` is less than `greater`, and else an undefined one.
Value defined_if_less(Builder& b, const Value& value, const Value& lesser, const Value& greater) {
  const Value holds = compute(b, ScalarOp::uless, b.boolean(), {lesser, greater});
  return emit_select(b, holds, value, b.undefined(*value.type));
}

std::optional<Value> vote(Builder& b, const Instruction& in) {
  using enum Op;
  using enum ScalarOp;
  const auto lane = [&] { return b.input(simt::Input::Kind::lane_index); };
  switch (in.opcode) {
    case OpGroupNonUniformElect:
      return compute(b, iequal, b.boolean(), {lane(), emit_shuffle(b, Source::first, lane())});
    case OpGroupNonUniformAll:
      return emit_reduction(b, bit_and, b.value(in[1]));
    case OpGroupNonUniformAny:
      return emit_reduction(b, bit_or, b.value(in[1]));
    case OpGroupNonUniformAllEqual:
      return all_equal(b, b.value(in[1]));
    case OpGroupNonUniformBallot: {
      const Value lanes = b.temporary(b.integer(64));
      b.emit(simt::Ballot{lanes.first, b.value(in[1]).first});
      return emit_composite(b, b.type(in.type), {lanes, b.constant(*lanes.type, 0)});
    }
    case OpGroupNonUniformInverseBallot:
      return compute(b, ushift_right, b.boolean(), {ballot_of(b, in[1]), lane()});
    case OpGroupNonUniformBallotBitExtract: {
      const Value index = b.value(in[2]);
      return defined_if_less(b, compute(b, ushift_right, b.boolean(), {ballot_of(b, in[1]), index}),
                             index, b.constant(*index.type, b.program.launch.subgroup_size));
    }
    case OpGroupNonUniformBallotBitCount: {
      const auto how = static_cast<GroupOperation>(in[1]);
      Value lanes = ballot_of(b, in[2]);
      if (how != GroupOperation::Reduce) {
        lanes = compute(b, bit_and, {lanes, lanes_before(b, how == GroupOperation::InclusiveScan)});
      }
      return compute(b, bit_count, b.type(in.type), {lanes});
    }
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB: {
      const Value lanes = ballot_of(b, in[1]);
      const ScalarOp find = in.opcode == OpGroupNonUniformBallotFindLSB ? lowest_bit : uhighest_bit;
      return defined_if_less(b, compute(b, find, b.type(in.type), {lanes}),
                             b.constant(*lanes.type, 0), lanes);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

Value own_lane_bit(Builder& b) {
  return compute(b, ScalarOp::shift_left,
                 {b.constant(b.integer(64), 1), b.input(simt::Input::Kind::lane_index)});
}

Value lanes_before(Builder& b, bool with_own) {
  const Value own = own_lane_bit(b);
  const Value before = compute(b, ScalarOp::isubtract, {own, b.constant(*own.type, 1)});
  return with_own ? compute(b, ScalarOp::bit_or, {before, own}) : before;
}

bool lower_subgroup(Builder& builder, const Instruction& in) {
  std::optional<Value> result;
  if (const auto source = source_of(in.opcode)) {
    result = emit_shuffle(builder, *source, builder.value(in[1]),
                          source == Source::first ? simt::Scalar{} : builder.value(in[2]).scalar());
  } else if (const auto op = combiner_of(in.opcode)) {
    result = lower_reduction(builder, in, *op);
  } else {
    result = vote(builder, in);
  }
  if (result) builder.alias(in.result, *result);
  return result.has_value();
}

}  // namespace coopref::spirv
