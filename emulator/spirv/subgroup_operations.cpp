// The OpGroupNonUniform instructions.
#include "emulator/spirv/extended_set.h"
#include "emulator/spirv/scalar_function.h"

namespace coopref::spirv {
namespace {

using spv::GroupOperation;

/// Emits a step that gives each active lane the element that `make(subgroup, lane)` returns.
template <class Make>
void emit_for_lanes(Builder& b, Cell result, Make make) {
  b.emit([result, make](Subgroup& s) {
    s.act_as(first_lane(s.active()));
    s.context.begin_collective();
    LaneValues values{};
    Mask undefined = 0;
    for_lanes(s.active(), [&](std::uint32_t lane) {
      const Element element = make(s, lane);
      values[lane] = element.bits;
      undefined |= Mask{element.leeway.undefined} << lane;
    });
    s.registers.set_each(result, values.data(), undefined, s.idle());
  });
}

/// The result of a vote is undefined if any voter's value is.
Element vote(const Subgroup& s, Cell value, Bits bits) {
  return {bits, {.undefined = (s.registers[value].undefined & s.active()) != 0}};
}

/// The lanes that a ballot names, for one lane.
Element ballot_of(const Subgroup& s, Cell ballot, std::uint32_t lane) {
  const Element low = s.registers.element(ballot, lane),
                high = s.registers.element(ballot + 1, lane);
  return {
      (low.bits | high.bits << 32) & first_lanes(s.registers.lanes()),
      {.undefined = low.leeway.undefined || (s.registers.lanes() > 32 && high.leeway.undefined)}};
}

/// The lane to read from, given one's own, the operand and the size of a cluster.
using Source = Bits (*)(Bits lane, Bits operand, Bits cluster);

Source source_of(Op opcode) {
  using enum Op;
  // clang-format off
  switch (opcode) {
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformShuffle: return [](Bits, Bits id, Bits) { return id; };
    case OpGroupNonUniformShuffleXor: return [](Bits lane, Bits mask, Bits) { return lane ^ mask; };
    case OpGroupNonUniformShuffleUp: return [](Bits lane, Bits by, Bits) { return lane - by; };
    case OpGroupNonUniformShuffleDown: return [](Bits lane, Bits by, Bits) { return lane + by; };
    case OpGroupNonUniformQuadSwap: return [](Bits lane, Bits way, Bits) { return lane ^ (way + 1); };
    case OpGroupNonUniformQuadBroadcast:
      return [](Bits lane, Bits id, Bits) { return id < 4 ? lane / 4 * 4 + id : Bits{max_lanes}; };
    case OpGroupNonUniformRotateKHR:
      return [](Bits lane, Bits by, Bits size) { return lane / size * size + (lane + by) % size; };
    default: return nullptr;
  }
  // clang-format on
}

std::uint32_t cluster_size(const Builder& b, const Instruction& in) {
  const std::uint32_t whole = b.program.launch.subgroup_size;
  const std::uint32_t size = in.operands.size() > 3 ? b.literal(in[3]) : whole;
  if (!std::has_single_bit(size) || size > whole) {
    throw UndefinedBehavior(fmt::format("{}: {}: clusters of {} do not divide a subgroup of {}",
                                        Rule::invalid_launch, b.module.describe(in.site), size,
                                        whole));
  }
  return size;
}

void shuffle(Builder& b, const Instruction& in, Source source) {
  const Value result = b.define(in), value = b.value(in[1]), operand = b.value(in[2]);
  if (in.opcode == Op::OpGroupNonUniformBroadcast || in.opcode == Op::OpGroupNonUniformRotateKHR) {
    b.emit([cell = operand.cell](Subgroup& s) {
      const Mask lanes = s.active() & ~s.registers[cell].undefined;
      const Mask differing = lanes == 0 ? 0 : lanes & ~s.registers.agreeing(cell, lanes);
      if (differing == 0) return;
      s.act_as(first_lane(differing));
      s.context.report(Rule::non_uniform, "the lanes differ on which lane to read");
    });
  }
  for (std::uint32_t i = 0; i < result.type->cells; ++i) {
    emit_for_lanes(b, result.cell + i,
                   [source, from = value.cell + i, by = operand.cell, size = cluster_size(b, in)](
                       const Subgroup& s, std::uint32_t lane) {
                     const Element given = s.registers.element(by, lane);
                     const Bits other = source(lane, given.bits, size);
                     const bool there = other < max_lanes && has_lane(s.active(), other);
                     return there && !given.leeway.undefined ? s.registers.element(from, other)
                                                             : Element::undefined();
                   });
  }
}

struct Monoid {
  Kernel kernel;
  Bits identity;
};

std::optional<Monoid> monoid_of(const Builder& b, const Instruction& in) {
  using enum Op;
  const auto all = [&] { return number_of(b, b.type(in.type)).mask(); };
  const auto real = [&](double value) {
    return from_double(b.type(in.type).scalar().format, value);
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // clang-format off
  switch (in.opcode) {
    case OpGroupNonUniformIAdd: return {{core_kernel(OpIAdd), 0}};
    case OpGroupNonUniformIMul: return {{core_kernel(OpIMul), 1}};
    case OpGroupNonUniformFAdd: return {{core_kernel(OpFAdd), 0}};
    case OpGroupNonUniformFMul: return {{core_kernel(OpFMul), real(1)}};
    case OpGroupNonUniformSMin: return {{extended_kernel(Glsl::SMin), all() >> 1}};
    case OpGroupNonUniformSMax: return {{extended_kernel(Glsl::SMax), (all() >> 1) + 1}};
    case OpGroupNonUniformUMin: return {{extended_kernel(Glsl::UMin), all()}};
    case OpGroupNonUniformUMax: return {{extended_kernel(Glsl::UMax), 0}};
    case OpGroupNonUniformFMin: return {{extended_kernel(Glsl::NMin), real(infinity)}};
    case OpGroupNonUniformFMax: return {{extended_kernel(Glsl::NMax), real(-infinity)}};
    case OpGroupNonUniformLogicalAnd:
    case OpGroupNonUniformBitwiseAnd: return {{core_kernel(OpBitwiseAnd), all()}};
    case OpGroupNonUniformLogicalOr:
    case OpGroupNonUniformBitwiseOr: return {{core_kernel(OpBitwiseOr), 0}};
    case OpGroupNonUniformLogicalXor:
    case OpGroupNonUniformBitwiseXor: return {{core_kernel(OpBitwiseXor), 0}};
    default: return std::nullopt;
  }
  // clang-format on
}

struct Reduction {
  Cell result, value;
  ScalarFunction combine;
  Bits identity;
  GroupOperation operation;
  std::uint32_t cluster;

  void operator()(Subgroup& s) const {
    s.act_as(first_lane(s.active()));
    s.context.begin_collective();
    Bits* out = s.registers.open(result, 0, s.idle());
    const auto give = [&](std::uint32_t lane, const std::optional<Element>& element) {
      out[lane] = element ? element->bits : identity;
      if (element && element->leeway.undefined) s.registers.make_undefined(result, lane_bit(lane));
    };
    for (std::uint32_t first = 0; first < s.registers.lanes(); first += cluster) {
      const Mask lanes = s.active() & first_lanes(cluster) << first;
      if (operation == GroupOperation::Reduce || operation == GroupOperation::ClusteredReduce) {
        const auto total = tree(s, first, cluster);
        for_lanes(lanes, [&](std::uint32_t lane) { give(lane, total); });
        continue;
      }
      std::optional<Element> before;
      for_lanes(lanes, [&](std::uint32_t lane) {
        const auto with_own = join(s, before, s.registers.element(value, lane));
        give(lane, operation == GroupOperation::InclusiveScan ? with_own : before);
        before = with_own;
      });
    }
  }

  std::optional<Element> join(Subgroup& s, const std::optional<Element>& x,
                              const std::optional<Element>& y) const {
    return x && y ? combine(s, *x, *y) : x ? x : y;
  }

  std::optional<Element> tree(Subgroup& s, std::uint32_t first, std::uint32_t count) const {
    if (count > 1) return join(s, tree(s, first, count / 2), tree(s, first + count / 2, count / 2));
    return has_lane(s.active(), first) ? std::optional(s.registers.element(value, first))
                                       : std::nullopt;
  }
};

void reduce(Builder& b, const Instruction& in, const Monoid& monoid) {
  const auto operation = static_cast<GroupOperation>(in[1]);
  if (operation > GroupOperation::ClusteredReduce) b.lacks("partitions");
  if (in.opcode == Op::OpGroupNonUniformFAdd || in.opcode == Op::OpGroupNonUniformFMul) {
    b.note(Caveat::order);
  }
  const Value result = b.define(in), value = b.value(in[2]);
  const Number number = number_of(b, *result.type);
  for (std::uint32_t i = 0; i < result.type->cells; ++i) {
    b.emit(Reduction{result.cell + i,
                     value.cell + i,
                     {monoid.kernel, number, number},
                     monoid.identity,
                     operation,
                     cluster_size(b, in)});
  }
}

void all_equal(Builder& b, const Instruction& in) {
  const Value value = b.value(in[1]);
  const bool floats = value.type->scalar().is(DataType::Kind::floating);
  const ScalarFunction equal{core_kernel(floats ? Op::OpFOrdEqual : Op::OpIEqual),
                             number_of(b, *value.type), number_of(b, b.type(in.type))};
  emit_for_lanes(b, b.define(in).cell, [equal, range = value.range()](Subgroup& s, std::uint32_t) {
    Element all{1};
    for (Cell cell = range.first; cell < range.first + range.count; ++cell) {
      const Element first = s.registers.element(cell, first_lane(s.active()));
      for_lanes(s.active(), [&](std::uint32_t lane) {
        const Element same = equal(s, first, s.registers.element(cell, lane));
        all = {all.bits & same.bits, {.undefined = all.leeway.undefined || same.leeway.undefined}};
      });
    }
    return all;
  });
}

/// The instructions that look at a ballot: `look(ballot, lane, index)` gives each one's result.
template <class Look>
void inspect_ballot(Builder& b, const Instruction& in, std::size_t operand, Look look) {
  const Cell ballot = b.value(in[operand]).cell;
  const bool indexed = operand + 1 < in.operands.size();
  const Cell index = indexed ? b.value(in[operand + 1]).cell : ballot;
  emit_for_lanes(b, b.define(in).cell, [=](const Subgroup& s, std::uint32_t lane) {
    const Element lanes = ballot_of(s, ballot, lane), at = s.registers.element(index, lane);
    const std::optional<Bits> result = look(lanes.bits, lane, at.bits);
    return result && !lanes.leeway.undefined && !at.leeway.undefined ? Element{*result}
                                                                     : Element::undefined();
  });
}

bool lower_vote(Builder& b, const Instruction& in) {
  using enum Op;
  using Lane = std::uint32_t;
  switch (in.opcode) {
    case OpGroupNonUniformElect:
      emit_for_lanes(b, b.define(in).cell, [](const Subgroup& s, Lane lane) {
        return Element{lane == first_lane(s.active())};
      });
      return true;
    case OpGroupNonUniformAll:
    case OpGroupNonUniformAny:
      emit_for_lanes(b, b.define(in).cell,
                     [cell = b.value(in[1]).cell, all = in.opcode == OpGroupNonUniformAll](
                         const Subgroup& s, Lane) {
                       const Mask truth = s.registers.truth(cell);
                       // One defined lane that dissents decides the vote.
                       const Mask dissent = (all ? ~truth : truth) & s.active();
                       if ((dissent & ~s.registers[cell].undefined) != 0) return Element{!all};
                       return vote(s, cell, all == (dissent == 0));
                     });
      return true;
    case OpGroupNonUniformAllEqual:
      all_equal(b, in);
      return true;
    case OpGroupNonUniformBroadcastFirst:
      for (std::uint32_t i = 0, first = b.define(in).cell; i < b.type(in.type).cells; ++i) {
        emit_for_lanes(b, first + i, [cell = b.value(in[1]).cell + i](const Subgroup& s, Lane) {
          return s.registers.element(cell, first_lane(s.active()));
        });
      }
      return true;
    case OpGroupNonUniformBallot:
      for (std::uint32_t i = 0, first = b.define(in).cell; i < 4; ++i) {
        emit_for_lanes(b, first + i, [i, cell = b.value(in[1]).cell](const Subgroup& s, Lane) {
          if (32 * i >= s.registers.lanes()) return Element{};
          return vote(s, cell, (s.registers.truth(cell) & s.active()) >> 32 * i & ~0U);
        });
      }
      return true;
    case OpGroupNonUniformInverseBallot:
      inspect_ballot(b, in, 1, [](Mask lanes, Lane lane, Bits) { return lanes >> lane & 1; });
      return true;
    case OpGroupNonUniformBallotBitExtract:
      inspect_ballot(b, in, 1, [size = b.program.launch.subgroup_size](Mask lanes, Lane, Bits at) {
        return at < size ? std::optional(lanes >> at & 1) : std::nullopt;
      });
      return true;
    case OpGroupNonUniformBallotBitCount:
      inspect_ballot(b, in, 2,
                     [how = static_cast<GroupOperation>(in[1])](Mask lanes, Lane lane, Bits) {
                       if (how != GroupOperation::Reduce)
                         lanes &= first_lanes(lane + (how == GroupOperation::InclusiveScan));
                       return std::popcount(lanes);
                     });
      return true;
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB:
      inspect_ballot(
          b, in, 1, [lowest = in.opcode == OpGroupNonUniformBallotFindLSB](Mask lanes, Lane, Bits) {
            return lanes == 0 ? std::nullopt
                              : std::optional<Bits>(lowest ? first_lane(lanes) : last_lane(lanes));
          });
      return true;
    default:
      return false;
  }
}

}  // namespace

bool lower_subgroup(Builder& builder, const Instruction& in) {
  if (const Source source = source_of(in.opcode)) {
    shuffle(builder, in, source);
  } else if (const auto monoid = monoid_of(builder, in)) {
    reduce(builder, in, *monoid);
  } else {
    return lower_vote(builder, in);
  }
  return true;
}

}  // namespace coopref::spirv
