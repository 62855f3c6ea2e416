// The instructions by which the lanes of a warp see each other's registers.
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

using step::Exchange;

Value read_members(Line& in, std::size_t index) {
  if (!in.take("sync")) in.lack();
  return in.read(index, 32);
}

Value among(const Value& members, const Exchange::Kind& kind, const Value& x) {
  const Register mask = members.scalar().first;
  const Scalar value = x.scalar();
  const Value result = x.builder->temporary(32);
  x.builder->add(Exchange{kind, result.halves[0].at, mask, value});
  return result;
}

/// The members that have not ended.
Value living(const Value& members) {
  return among(members, Exchange::Ballot{}, members.builder->constant(1, 1));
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
  if (!mode || !in.take("b32")) in.lack();
  const Value lane = own_lane(in), given = in.read(2, 32) & 31, control = in.read(3, 32);
  const Value segments = control >> 8 & 31, first = lane & segments,
              bound = first | (control & ~segments & 31);
  const Value source = mode == up          ? lane - given
                       : mode == down      ? lane + given
                       : mode == butterfly ? lane ^ given
                                           : first | (given & ~segments);
  const Value is_outside = mode == up ? less(source, bound, true) : less(bound, source);
  const auto results = in.elements(0);
  const Exchange::Shuffle from{select(is_outside, lane, source).scalar()};
  in.write(results[0], among(read_members(in, 4), from, in.read(1, 32)));
  if (results.size() > 1) in.write(results[1], ~is_outside);
}

void vote(Line& in) {
  const auto mode = in.take_one("all", "any", "uni", "ballot");
  if (!mode) in.lack();
  in.type();
  const Value members = read_members(in, 2), condition = in.read(1, 1);
  const Value ayes = among(members, Exchange::Ballot{}, condition),
              noes = among(members, Exchange::Ballot{}, ~condition);
  in.write(
      std::array{equal(noes, 0), ~equal(ayes, 0), equal(ayes, 0) | equal(noes, 0), ayes}[*mode]);
}

void match(Line& in) {
  const bool of_all = in.take_one("any", "all") == 1;
  const Value members = read_members(in, 2),
              alike = among(members, Exchange::Match{}, in.read(1, in.type()));
  if (!of_all) return in.write(alike);
  const Value agree = equal(alike, living(members));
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
  in.write(among(read_members(in, 2), Exchange::Reduce{{ops[*found]}}, in.read(1, 32)));
}

/// An H100 elects the lowest lane.
void elect(Line& in) {
  const Value leader = apply(ScalarOp::lowest_bit, living(read_members(in, 1)));
  const auto results = in.elements(0, 2);
  in.write(results[0], leader);
  in.write(results[1], equal(leader, own_lane(in)));
}

void active_mask(Line& in) {
  in.take("b32");
  const Register always = in.b.constant(1, 1).scalar().first;
  const Value lanes = in.b.temporary(64);
  in.b.emit(simt::Ballot{lanes.halves[0].at, always});
  in.write(lanes.low());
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
      {"activemask", active_mask},
  };
}

}  // namespace coopref::ptx
