// The instructions by which the lanes of a warp see each other's registers.
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

/// Waits for the members, and gives their mask.
Value gather_lanes(Line& in, std::size_t index) {
  if (!in.take("sync")) in.lack();
  const Value members = in.read(index, 32);
  in.b.add(step::Gather{members.scalar().first});
  return members;
}

Value ballot(const Value& condition) {
  const Register test = condition.scalar().first;
  const Value lanes = condition.builder->temporary(64);
  condition.builder->emit(simt::Ballot{lanes.halves[0].at, test});
  return lanes.low();
}

Value from_lane(const Value& x, const Value& lane) {
  const Scalar value = x.scalar(), source = lane.scalar();
  const Value result = x.builder->temporary(32);
  x.builder->emit(
      simt::Shuffle{simt::Shuffle::Source::given, result.halves[0].at, value.range(), source});
  return result;
}

Value own_lane(Line& in) { return in.b.special(SpecialRegister::Kind::laneid); }

void shuffle(Line& in) {
  enum Mode : std::uint8_t { up, down, butterfly, indexed };
  const auto mode = in.take_one("up", "down", "bfly", "idx");
  if (!mode || !in.take("b32") || !in.take("sync")) in.lack();
  const Value lane = own_lane(in), given = in.read(2, 32) & 31, control = in.read(3, 32);
  const Value segments = control >> 8 & 31, first = lane & segments,
              bound = first | (control & ~segments & 31);
  const Value source = mode == up          ? lane - given
                       : mode == down      ? lane + given
                       : mode == butterfly ? lane ^ given
                                           : first | (given & ~segments);
  const Value is_outside = mode == up ? less(source, bound, true) : less(bound, source);
  const auto results = in.elements(0);
  const Value read = in.b.temporary(32);
  in.b.add(step::Shuffle{read.halves[0].at, in.read(4, 32).scalar().first, in.read(1, 32).scalar(),
                         select(is_outside, lane, source).scalar()});
  in.write(results[0], read);
  if (results.size() > 1) in.write(results[1], ~is_outside);
}

void vote(Line& in) {
  const auto mode = in.take_one("all", "any", "uni", "ballot");
  if (!mode) in.lack();
  in.type();
  const Value members = gather_lanes(in, 2), condition = in.read(1, 1);
  const Value ayes = ballot(condition) & members, noes = ballot(~condition) & members;
  in.write(
      std::array{equal(noes, 0), ~equal(ayes, 0), equal(ayes, 0) | equal(noes, 0), ayes}[*mode]);
}

void match(Line& in) {
  const bool of_all = in.take_one("any", "all") == 1;
  const Value members = gather_lanes(in, 2), alike = in.b.temporary(32);
  in.b.add(step::Match{alike.halves[0].at, members.scalar().first, in.read(1, in.type()).scalar()});
  if (!of_all) return in.write(alike);
  const Value agree = equal(alike, members & ballot(in.b.constant(1, 1)));
  const auto results = in.elements(0);
  in.write(results[0], select(agree, alike, alike.like(0)));
  if (results.size() > 1) in.write(results[1], agree);
}

void reduce_across_lanes(Line& in) {
  using enum ScalarOp;
  const Suffix type = in.type();
  const auto found = in.take_one("add", "min", "max", "and", "or", "xor");
  if (!found || type.format || type.width != 32) in.lack();
  const std::array ops = {
      iadd, type.is_signed ? smin : umin, type.is_signed ? smax : umax, bit_and, bit_or, bit_xor};
  const Value members = gather_lanes(in, 2), result = in.b.temporary(32);
  in.b.add(step::Reduce{
      {ops[*found]}, result.halves[0].at, in.read(1, 32).scalar().first, members.scalar().first});
  in.write(result);
}

/// An H100 elects the lowest lane.
void elect(Line& in) {
  const Value members = gather_lanes(in, 1);
  const Value leader = apply(ScalarOp::lowest_bit, members & ballot(in.b.constant(1, 1)));
  const auto results = in.elements(0, 2);
  in.write(results[0], leader);
  in.write(results[1], equal(leader, own_lane(in)));
}

/// A lane holds two neighbours of a row, and gets two of a column.
void transpose_matrix(Line& in) {
  in.ignore({"sync", "aligned", "m8n8", "trans", "b16"});
  in.b.add(step::Gather{in.b.constant(whole_warp, 32).scalar().first});
  const Value lane = own_lane(in), pair = in.read(1, 32);
  const auto element = [&](Bits next_row) {
    const Value word = from_lane(pair, ((lane & 3) << 3 | lane >> 3) + 4 * next_row);
    return select(field(lane, 2, 1), field(word, 16, 16), field(word, 0, 16));
  };
  in.write(joined(element(0), element(1)));
}

}  // namespace

Lowerers warp_instructions() {
  return {
      {"shfl", shuffle},
      {"vote", vote},
      {"match", match},
      {"redux", reduce_across_lanes},
      {"elect", elect},
      {"movmatrix", transpose_matrix},
      {"activemask",
       [](Line& in) {
         in.take("b32");
         in.write(ballot(in.b.constant(1, 1)));
       }},
  };
}

}  // namespace coopref::ptx
