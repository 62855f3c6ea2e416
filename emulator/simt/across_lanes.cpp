// Shuffles, reductions and ballots.
#include "emulator/simt/execute.h"

namespace coopref::simt {
namespace {

void begin_across_lanes(Subgroup& s) {
  s.act_as(first_lane(s.active()));
  s.context.begin_collective();
}

Bits source_lane(const Shuffle& step, Bits lane, Bits operand) {
  using enum Shuffle::Source;
  // clang-format off
  switch (step.source) {
    case first:
    case broadcast:
    case given: return operand;
    case exclusive_or: return lane ^ operand;
    case below: return lane - operand;
    case above: return lane + operand;
    case quad_swap: return lane ^ (operand + 1);
    case in_quad: return operand < 4 ? lane / 4 * 4 + operand : max_lanes;
    case rotated: break;
  }
  // clang-format on
  return lane / step.cluster * step.cluster + (lane + operand) % step.cluster;
}

/// The usual case: nothing is undefined, and every lane reads an active one.
bool shuffle_words(Subgroup& s, const Shuffle& step) {
  Registers& registers = s.registers;
  const Mask lanes = s.active();
  if (((registers.marked(step.value) | registers.marked(step.operand.range())) & lanes) != 0)
    return false;
  std::array<std::uint8_t, max_lanes> sources{};
  for (std::uint32_t lane = 0; lane < registers.lanes(); ++lane) {
    if (!has_lane(lanes, lane)) continue;
    const Bits other = source_lane(step, lane, registers.bits(step.operand, lane));
    if (other >= max_lanes || !has_lane(lanes, other)) return false;
    sources[lane] = static_cast<std::uint8_t>(other);
  }
  for (std::uint32_t i = 0; i < step.value.count; ++i) {
    const Word* from = registers.row(step.value.first + i);
    Word* to = registers.row(step.result + i);
    for_lanes(lanes, [&](std::uint32_t lane) { to[lane] = from[sources[lane]]; });
    registers.marked()[step.result + i] &= ~lanes;
  }
  return true;
}

/// The usual case, by a vector kernel: all lanes take part, and nothing is undefined.
bool reduce_words(Subgroup& s, const ReduceLanes& step) {
  Registers& registers = s.registers;
  const bool is_usual = step.span == ReduceLanes::Span::cluster && step.combine.to.width <= 32 &&
                        s.active() == first_lanes(registers.length()) &&
                        step.cluster <= registers.lanes() && registers.marked({step.value, 1}) == 0;
  const RowKernel kernel = is_usual ? registers.kernels().for_function(step.combine) : nullptr;
  if (!kernel) return false;
  // Each round combines neighbours, and packs the results at the start of the third row.
  constexpr std::uint32_t results = 2 * max_lanes;
  const RowOperation operation{
      results, {0, max_lanes}, static_cast<Word>(step.combine.to.mask()), step.combine.from.width};
  alignas(64) std::array<Word, 3 * max_lanes> rows{};
  std::copy_n(registers.row(step.value), registers.lanes(), &rows[results]);
  for (std::uint32_t size = 2; size <= step.cluster; size *= 2) {
    const std::uint32_t count = registers.lanes() / size;
    for (std::uint32_t i = 0; i < count; ++i) {
      rows[i] = rows[results + 2 * i];
      rows[max_lanes + i] = rows[results + 2 * i + 1];
    }
    if (!kernel(operation, rows.data(), s.selection().row.data(), row_length(count))) return false;
  }
  for (std::uint32_t first = 0, i = 0; first < registers.lanes(); first += step.cluster, ++i)
    std::fill_n(registers.row(step.result) + first, step.cluster, rows[results + i]);
  registers.marked()[step.result] = 0;
  return true;
}

/// A value for each lane, which are combined in pairs.
class LaneValues {
 public:
  LaneValues(const Subgroup& s, const ReduceLanes& step) : combine_(step.combine) {
    for_lanes(s.active(), [&](std::uint32_t lane) {
      values_[lane] = s.registers.get({step.value, combine_.from.width}, lane);
    });
  }

  LaneValue& operator[](std::uint32_t lane) { return values_[lane]; }

  /// Lane `to` gets its value combined with that of a lane `distance` further on.
  void join(Mask to, std::uint32_t distance) {
    std::array<std::array<Bits, max_lanes>, 3> bits;
    ScalarBatch batch{0, {bits[0].data(), bits[1].data()}, bits[2].data()};
    for_lanes(to, [&](std::uint32_t lane) {
      bits[0][batch.count] = values_[lane].bits;
      bits[1][batch.count++] = values_[lane + distance].bits;
    });
    combine_(batch);
    const Bits* next = batch.out;
    for_lanes(to, [&](std::uint32_t lane) {
      values_[lane] = combined(values_[lane], values_[lane + distance], *next++);
    });
  }

  LaneValue combined(const LaneValue& x, const LaneValue& y, Bits bits) const {
    if ((x.undefined | y.undefined) == 0) return {bits};
    return {bits, combine_.spread({x.bits, y.bits}, {x.undefined, y.undefined}),
            x.undefined != 0 ? x.origin : y.origin};
  }

 private:
  const ScalarFunction& combine_;
  std::array<LaneValue, max_lanes> values_;
};

}  // namespace

void execute(Subgroup& s, const Shuffle& step) {
  Registers& registers = s.registers;
  begin_across_lanes(s);
  const Mask lanes = s.active(), defined = lanes & ~registers.marked(step.operand.range());
  if ((step.source == Shuffle::Source::broadcast || step.source == Shuffle::Source::rotated) &&
      defined != 0) {
    if (const Mask differing = defined & ~registers.agreeing(step.operand.range(), defined)) {
      s.act_as(first_lane(differing));
      s.context.report(Rule::non_uniform, "the lanes differ on which lane to read");
    }
  }
  if (step.source == Shuffle::Source::first) {
    for (std::uint32_t i = 0; i < step.value.count; ++i) {
      const LaneValue value = registers.get({step.value.first + i, 32}, first_lane(lanes));
      registers.fill({step.result + i, 32}, value, s.selection());
    }
    return;
  }
  if (shuffle_words(s, step)) return;
  for_lanes(lanes, [&](std::uint32_t lane) {
    const LaneValue operand = registers.get(step.operand, lane);
    const Bits other = source_lane(step, lane, operand.bits);
    const bool there = other < max_lanes && has_lane(lanes, other);
    for (std::uint32_t i = 0; i < step.value.count; ++i) {
      LaneValue value = there ? registers.get({step.value.first + i, 32}, other) : s.undefined();
      if (operand.undefined != 0) value = LaneValue::unknown(operand.origin, value.bits);
      registers.put({step.result + i, 32}, lane, value);
    }
  });
}

void execute(Subgroup& s, const ReduceLanes& step) {
  begin_across_lanes(s);
  if (reduce_words(s, step)) return;
  const Scalar result{step.result, step.combine.to.width};
  LaneValues values(s, step);
  if (step.span != ReduceLanes::Span::cluster) {
    std::optional<LaneValue> before;
    for_lanes(s.active(), [&](std::uint32_t lane) {
      const LaneValue own = values[lane];
      const LaneValue through =
          before ? values.combined(*before, own, step.combine.bits({before->bits, own.bits})) : own;
      const bool inclusive = step.span == ReduceLanes::Span::inclusive;
      s.registers.put(result, lane,
                      inclusive ? through : before.value_or(LaneValue{step.identity}));
      before = through;
    });
    return;
  }
  // A balanced tree, from which the inactive lanes are left out.
  Mask held = s.active();
  for (std::uint32_t distance = 1; distance < step.cluster; distance *= 2) {
    const Mask roots = 2 * distance == max_lanes ? 1 : ~Mask{0} / first_lanes(2 * distance);
    const Mask left = held & roots, right = held >> distance & roots;
    values.join(left & right, distance);
    for_lanes(right & ~left, [&](std::uint32_t lane) { values[lane] = values[lane + distance]; });
    held = left | right;
  }
  if (step.cluster == s.registers.lanes())
    return s.registers.fill(result, values[0], s.selection());
  for_lanes(s.active(), [&](std::uint32_t lane) {
    s.registers.put(result, lane, values[lane / step.cluster * step.cluster]);
  });
}

void execute(Subgroup& s, const Ballot& step) {
  begin_across_lanes(s);
  Registers& registers = s.registers;
  LaneValue ballot{registers.truth(step.condition) & s.active(),
                   registers.marked({step.condition, 1}) & s.active()};
  if (ballot.undefined != 0) {
    ballot.origin = registers.get({step.condition, 1}, first_lane(ballot.undefined)).origin;
  }
  registers.fill({step.result, 64}, ballot, s.selection());
}

}  // namespace coopref::simt
