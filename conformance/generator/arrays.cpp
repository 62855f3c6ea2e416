#include "conformance/generator/arrays.h"

#include "emulator/support/multiples.h"

namespace coopref::generator {
namespace {

constexpr std::size_t max_buffers = 8;  // before those that shared arrays are copied through
constexpr std::size_t max_gap = 64;
// Gaps, and the rounding of slots to whole entries, come on top of what is asked for.
constexpr std::size_t shared_overhead = 512;
constexpr std::size_t max_copied_size = 6144;

}  // namespace

std::size_t Region::slots() const {
  std::size_t count = 1;
  for (const Index& index : indices) count *= index.count;
  return count;
}

ArrayId Arrays::add(const Array& array, Role role) {
  roles_.push_back(role);
  return draft_.test.add(array);
}

ArrayId Arrays::choose(Role role, Type component, std::size_t size, bool may_be_shared) {
  Choices& choices = draft_.choices;
  const std::size_t budget = draft_.listed.shared_bytes - draft_.listed.reserved_shared_bytes;
  // Slots are rounded up to entries of at most 32 bytes, which can double the smallest.
  const std::size_t charge = 2 * size + shared_overhead;
  const bool shared =
      may_be_shared && shared_size_ + charge <= budget &&
      (role == Role::scratch ? choices.percent(70) : size <= max_copied_size && choices.percent(9));
  const Storage storage = shared ? Storage::shared : Storage::buffer;
  if (shared) shared_size_ += charge;

  std::vector<ArrayId> old;
  for (ArrayId id; id.index < roles_.size(); ++id.index) {
    if (draft_.program()[id].storage == storage && (!shared || roles_[id.index] == role))
      old.push_back(id);
  }
  // Invocations copy a shared output by its scalars, and a computed float must keep its type.
  const bool own_type = shared && role == Role::output;
  if (!own_type && !old.empty() && (old.size() >= max_buffers || choices.percent(30)))
    return choices.one_of(old);
  const bool other_type = !own_type && choices.percent(35);
  const Type scalar = other_type ? choices.one_of({Type::u8, Type::s8, Type::u16, Type::f16,
                                                   Type::u32, Type::s32, Type::f32})
                                 : component;
  return add({storage, scalar, choices.weighted<std::uint32_t>({{70, 1}, {12, 2}, {18, 4}})}, role);
}

std::vector<Index> Arrays::slot_indices(ArrayId array, Scope scope, Role role) {
  std::vector<Index> indices = draft_.indices(scope, draft_.program()[array].storage);
  if (role != Role::input) return indices;
  if (indices.empty() || draft_.choices.percent(25)) return {};
  return {draft_.choices.one_of(indices)};
}

/// New bytes are poison: random, but large as integers and as floats of any width.
void Arrays::grow(ArrayId array, std::size_t size) {
  Bytes& bytes = draft_.test.inputs[array.index];
  std::size_t at = bytes.size();
  bytes.resize(size + 8);
  for (; at < size; at += 8) write_bits(&bytes[at], 8, draft_.choices.word() | 0x7070707070707070);
  bytes.resize(size);
}

Region Arrays::reserve(ArrayId array, std::size_t slot_size, std::uint32_t alignment,
                       std::vector<Index> indices) {
  const std::size_t unit = std::max(alignment, draft_.program()[array].entry_size());
  const std::size_t used = draft_.test.inputs[array.index].size();
  const std::size_t gap =
      used == 0 && draft_.choices.percent(30) ? 0 : draft_.choices.between(1, max_gap);
  Region region{array, round_up(used + gap, unit), round_up(slot_size, unit), std::move(indices)};
  grow(array, region.start + region.slots() * region.slot_size);
  return region;
}

Expr Arrays::element(const Region& region) {
  const std::uint32_t entry_size = draft_.program()[region.array].entry_size();
  Expr sum = draft_.number(static_cast<std::uint32_t>(region.start / entry_size));
  auto step = static_cast<std::uint32_t>(region.slot_size / entry_size);
  for (const Index& index : region.indices) {
    sum = expr::binary(Operator::add, std::move(sum),
                       expr::binary(Operator::multiply, index.value, draft_.number(step)));
    step *= index.count;
  }
  return sum;
}

/// The invocations of a workgroup copy all of `from`, scalar by scalar.
Statement Arrays::copy(ArrayId to, Expr to_start, ArrayId from) {
  const Array& array = draft_.program()[from];
  const std::uint32_t scalars = array.length * array.width,
                      invocations = draft_.launch().workgroup_size();
  const CounterId counter = draft_.new_counter();
  const Expr invocation = expr::leaf(Expr::Kind::invocation_id);
  const Expr at =
      expr::binary(Operator::add, invocation,
                   expr::binary(Operator::multiply, expr::leaf(Expr::Kind::counter, counter.index),
                                expr::u32(invocations)));
  const Expr count = expr::binary(
      Operator::divide,
      expr::binary(Operator::subtract, expr::u32(scalars + invocations - 1), invocation),
      expr::u32(invocations));
  const Expr target =
      to_start == expr::u32(0) ? at : expr::binary(Operator::add, std::move(to_start), at);
  return op::Invocations{{op::Loop{
      counter,
      count,
      {op::SetEntry{to, target, expr::unary(Expr::Kind::entry, array.scalar, at, from.index)}}}}};
}

void Arrays::finish() {
  Program& program = draft_.program();
  Block before, after;
  for (ArrayId id, end{static_cast<std::uint32_t>(roles_.size())}; id != end; ++id.index) {
    // A guard zone follows. Its length is arbitrary, so the next shared array may start anywhere.
    const std::uint32_t entry_size = program[id].entry_size();
    grow(id, round_up(draft_.test.inputs[id.index].size() + draft_.choices.between(1, max_gap),
                      entry_size));
    program.arrays[id.index].length =
        static_cast<std::uint32_t>(draft_.test.inputs[id.index].size() / entry_size);
    if (program[id].storage == Storage::buffer) continue;

    Bytes image = std::exchange(draft_.test.inputs[id.index], {});
    if (roles_[id.index] == Role::scratch) continue;
    Array buffer = program[id];
    buffer.storage = Storage::buffer;
    const ArrayId source = add(buffer, Role::input);
    draft_.test.inputs.back() = std::move(image);
    for (InputPart& part : draft_.inputs) {
      if (part.array == id) part.array = source;
    }
    before.push_back(copy(id, expr::u32(0), source));
    if (roles_[id.index] == Role::input) continue;

    const Expr start = expr::binary(Operator::multiply, expr::leaf(Expr::Kind::workgroup_id),
                                    expr::u32(buffer.length * buffer.width));
    buffer.length *= draft_.launch().workgroups;
    const ArrayId target = add(buffer, Role::output);
    grow(target, buffer.size());
    after.push_back(copy(target, start, id));
  }
  const op::Barrier barrier{Scope::workgroup, {Storage::shared}};
  if (!before.empty()) before.emplace_back(barrier);
  if (!after.empty()) after.insert(after.begin(), barrier);
  program.body.insert(program.body.begin(), before.begin(), before.end());
  program.body.insert(program.body.end(), after.begin(), after.end());
}

}  // namespace coopref::generator
