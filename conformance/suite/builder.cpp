#include "conformance/suite/builder.h"

#include "conformance/digest.h"
#include "emulator/program/walk.h"
#include "emulator/support/multiples.h"

namespace coopref::suite {
namespace {

constexpr std::uint32_t alignment = 16;

std::size_t aligned(std::size_t size) { return round_up(size, alignment); }

Bits from_number(Type type, double value) {
  return is_float(type)
             ? from_double(type, value)
             : static_cast<Bits>(static_cast<std::int64_t>(value)) & format_of(type).mask();
}

}  // namespace

Builder::Builder(std::string_view name, const Launch& launch)
    : test_{.launch = launch}, state_(digest(name)) {}

/// The top half of Knuth's 64-bit linear congruence, twice.
std::uint64_t Builder::random() {
  const auto half = [&] {
    return (state_ = state_ * 6364136223846793005 + 1442695040888963407) >> 32;
  };
  const std::uint64_t high = half();
  return high << 32 | half();
}

Bits Builder::draw_pattern(Type type) {
  const Format& format = format_of(type);
  const Bits bits = random() & format.mask();
  if (!is_float(type)) return bits;
  const int shift = format.fraction_bits + format.unused_bits();
  const Bits exponent = ((Bits{1} << format.exponent_bits) - 1) << shift;
  const Bits sign = bits & format.sign_bit();
  const std::array corners = {sign, bits & ~exponent, sign | exponent, bits | exponent};
  const std::uint64_t choice = random() % (4 * corners.size());
  return choice < corners.size() ? corners[choice] : bits;
}

Bits Builder::draw(Type type, Values values) {
  using enum Values::Kind;
  if (values.kind == bits) return draw_pattern(type);
  const bool negative = random() % 2 == 0;
  const double sign = negative && lowest_value(type) < 0 && !values.nonnegative ? -1 : 1;
  const auto up_to = [&](std::uint64_t limit) {
    return static_cast<double>(random() % (limit + 1));
  };
  switch (values.kind) {
    case quarters:
      return from_number(type, sign * up_to(4 * values.limit) / 4);
    case divisors:
      return from_number(type,
                         sign * (is_float(type) ? power_of_two(int(up_to(4)) - 2) : 2 + up_to(9)));
    case near_one:
      return from_number(type, sign * (0.25 + up_to(Bits{1} << 52) * power_of_two(-50)));
    case extreme:
      return from_number(type, negative ? lowest_value(type) + up_to(values.limit)
                                        : highest_value(type) - up_to(values.limit));
    default:
      return from_number(type, sign * up_to(values.limit) + 0);  // which makes -0 into 0
  }
}

Expr Builder::small(Type type, int value) const { return constant(type, from_number(type, value)); }

MatrixId Builder::declare(const MatrixType& type) {
  program().matrices.push_back({type, home});
  return {static_cast<std::uint32_t>(program().matrices.size() - 1)};
}

FunctionId Builder::declare(Function function) {
  program().functions.push_back(std::move(function));
  return {static_cast<std::uint32_t>(program().functions.size() - 1)};
}

ArrayId Builder::memory(Array array, std::size_t size, Type type, Values values) {
  constexpr std::uint8_t poison = 0x7b;  // large in every type
  Bytes contents(guard_size + aligned(size) + guard_size, poison);
  for (std::size_t at = 0; at < size; at += size_of(type))
    write_bits(&contents[guard_size + at], size_of(type), draw(type, values));
  array.length = contents.size() / array.entry_size();
  const ArrayId buffer =
      test_.add({Storage::buffer, array.scalar, array.width, array.length}, std::move(contents));
  if (array.storage == Storage::buffer) return buffer;
  return mirrors_.emplace_back(test_.add(array), buffer).first;
}

Builder::Place Builder::place(const MatrixType& type, Values values, const Placement& placement) {
  using enum Placement::Stride;
  const Array array{placement.storage, placement.scalar.value_or(type.component), placement.width};
  const std::uint32_t line = line_size(type, placement.layout);
  const std::uint32_t lines = type.size() * size_of(type.component) / line;
  // The least that is aligned.
  const std::uint32_t tight = line < alignment ? line : aligned(line);
  const std::uint32_t pitch = placement.stride == padded   ? aligned(line) + alignment
                              : placement.stride == packed ? tight
                                                           : 0;
  auto indices = loops_;
  if (type.scope == Scope::subgroup && launch().subgroups > 1)
    indices.emplace_back(expr::leaf(Expr::Kind::subgroup_id), launch().subgroups);
  if (launch().workgroups > 1)
    indices.emplace_back(expr::leaf(Expr::Kind::workgroup_id), launch().workgroups);

  Expr element = number(guard_size / array.entry_size());
  std::size_t size = aligned((lines - 1) * pitch + line);
  for (const auto& [index, count] : indices) {
    element =
        expr::binary(Operator::add, std::move(element),
                     expr::binary(Operator::multiply, index, number(size / array.entry_size())));
    size *= count;
  }
  return {memory(array, size, type.component, values), element, number(pitch / array.entry_size())};
}

MatrixId Builder::load(const MatrixType& type, Values values, const Placement& placement) {
  const auto [array, element, stride] = place(type, values, placement);
  return make<op::Load>(type, array, element, stride, placement.layout);
}

void Builder::store(MatrixId matrix, const Placement& placement) {
  const auto [array, element, stride] = place(program()[matrix], {}, placement);
  emit(op::Store{matrix, array, element, stride, placement.layout});
}

Block Builder::nested(const std::function<void()>& body) {
  Block block;
  Block* const outer = std::exchange(block_, &block);
  body();
  block_ = outer;
  return block;
}

void Builder::loop(std::uint32_t count, const std::function<void()>& body) {
  const CounterId counter = new_counter();
  loops_.emplace_back(expr::leaf(Expr::Kind::counter, counter.index), count);
  op::Loop loop{counter, number(count), nested(body)};
  loops_.pop_back();
  emit(std::move(loop));
}

Statement Builder::copy(ArrayId to, ArrayId from) {
  const Array& array = program()[from];
  const std::uint32_t scalars = array.length * array.width, step = launch().workgroup_size();
  const CounterId counter = new_counter();
  const Expr at =
      expr::binary(Operator::add, expr::leaf(Expr::Kind::invocation_id),
                   expr::binary(Operator::multiply, expr::leaf(Expr::Kind::counter, counter.index),
                                expr::u32(step)));
  const op::SetEntry move{to, at, expr::unary(Expr::Kind::entry, array.scalar, at, from.index)};
  const op::Branch within{expr::binary(Operator::less, at, expr::u32(scalars)), {move}};
  return op::Invocations{{op::Loop{counter, expr::u32(divide_up(scalars, step)), {within}}}};
}

Case Builder::finish() && {
  Block& body = program().body;
  const op::Barrier barrier{Scope::workgroup, {Storage::shared}};
  const std::vector<ArrayUse> uses = array_uses(program());
  for (const auto& [shared, buffer] : mirrors_) {
    body.insert(body.begin(), {copy(shared, buffer), barrier});
    if (uses[shared.index].written) body.insert(body.end(), {barrier, copy(buffer, shared)});
  }
  return std::move(test_);
}

}  // namespace coopref::suite
