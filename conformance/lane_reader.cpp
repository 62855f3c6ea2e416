#include "conformance/lane_reader.h"

#include <algorithm>

#include "emulator/program/support.h"

namespace coopref {
namespace {

// No text bounds `length`. This allows for each element being held this many times.
constexpr std::uint32_t max_copies = 16;
// Element numbers go through the matrix in digits that every type holds as plain bits.
constexpr std::uint32_t digit_bits = 6;

constexpr ArrayId digit_array{0}, components{1}, lengths{2};

/// Each invocation writes the length, and up to `room` of its components.
Case dump_case(const MatrixType& type, const Launch& launch, std::uint32_t room) {
  const MatrixId matrix{0};
  const Expr invocation = expr::leaf(Expr::Kind::invocation_id);
  const Expr index = expr::leaf(Expr::Kind::counter), length = expr::leaf(Expr::Kind::length);
  const Expr slot = expr::binary(
      Operator::add, expr::binary(Operator::multiply, invocation, expr::u32(room)), index);
  Case test{.launch = launch};
  test.program.arrays = {{Storage::buffer, type.component, 1, type.size()},
                         {Storage::buffer, type.component, 1, launch.workgroup_size() * room},
                         {Storage::buffer, Type::u32, 1, launch.workgroup_size()}};
  test.program.matrices = {{type}};
  test.program.body = {
      op::Load{matrix, digit_array, expr::u32(0), expr::u32(type.columns), MemoryLayout::row_major},
      op::Invocations{
          {op::SetEntry{lengths, invocation, length},
           op::Loop{{},
                    expr::binary(Operator::minimum, length, expr::u32(room)),
                    {op::SetEntry{components, slot,
                                  expr::unary(Expr::Kind::component, type.component, index)}}}}}};
  for (const Array& array : test.program.arrays) test.inputs.emplace_back(array.size());
  return test;
}

}  // namespace

LaneLayout read_lane_layout(Device& device, const MatrixType& type, const Launch& launch) {
  const std::uint32_t invocations = launch.invocations(type.scope), size = size_of(type.component);
  const std::uint32_t room = (type.size() / invocations + 1) * max_copies;
  Case test = dump_case(type, launch, room);
  if (const auto reason = why_unsupported(test, device.info().capabilities))
    throw Unsupported(*reason);

  LaneLayout layout{.invocations = invocations, .evidence = Evidence::measured};
  for (std::uint32_t shift = 0; shift == 0 || (type.size() - 1) >> shift != 0;
       shift += digit_bits) {
    for (std::uint32_t i = 0; i < type.size(); ++i) {
      write_bits(&test.inputs[digit_array.index][i * size], size,
                 i >> shift & ((1U << digit_bits) - 1));
    }
    const Outcome outcome = device.execute(lower(test, device.info()), test.inputs);
    if (outcome.status == Outcome::Status::unsupported) throw Unsupported(outcome.message);
    if (outcome.status != Outcome::Status::done) throw Error(outcome.message);
    layout.length = static_cast<std::uint32_t>(read_bits(outcome.buffers[lengths.index].data(), 4));
    if (layout.length == 0 || layout.length > room)
      throw Error(fmt::format("the device gives a length of {}", layout.length));
    layout.elements.resize(std::size_t{invocations} * layout.length);
    for (std::uint32_t i = 0; i < layout.elements.size(); ++i) {
      const std::size_t slot = i / layout.length * room + i % layout.length;
      layout.elements[i] |= static_cast<std::uint32_t>(
                                read_bits(&outcome.buffers[components.index][slot * size], size))
                            << shift;
    }
  }
  if (std::ranges::max(layout.elements) >= type.size())
    throw Error("the device's components hold values that are not in the matrix");
  return layout;
}

}  // namespace coopref
