#include <algorithm>

#include "conformance/reduction/edits.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

void add_expression_edits(Edits& edits, const Program& program) {
  std::size_t count = 0;
  for_each_expression(program, [&](const Expr& node) {
    const auto become = [&](Expr other) {
      if (other.type != node.type || other == node) return;
      edits.emplace_back([number = count, other = std::move(other)](Case& c) {
        std::size_t seen = 0;
        for_each_expression(c.program, [&](Expr& each) {
          if (seen++ == number) each = other;
        });
      });
    };
    for (const Expr& operand : node.operands) become(operand);
    become(expr::constant(node.type, 0));
    if (node.kind == Expr::Kind::constant) {
      become(expr::constant(node.type, node.bits));
      if (node.type == Type::u32) become(expr::constant(node.type, 1, node.spelling));
      if (node.type == Type::u32)
        become(expr::constant(node.type, std::bit_floor(node.bits / 2), node.spelling));
    }
    ++count;
  });
}

void add_input_edits(Edits& edits, const Case& test) {
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    for (const std::uint32_t part : {2, 8}) {
      edits.emplace_back([=](Case& c) {
        Array& array = c.program.arrays[i];
        array.length -= array.length / part;
        if (array.storage == Storage::buffer) c.inputs[i].resize(array.size());
      });
    }
    // Zeros in place of all, each half and each quarter of the bytes that are not zero yet.
    const Bytes& input = test.inputs[i];
    const auto is_set = [](std::uint8_t byte) { return byte != 0; };
    const std::ptrdiff_t first = (std::ranges::find_if(input, is_set) - input.begin()) / 8 * 8;
    const std::ptrdiff_t end =
        std::find_if(input.rbegin(), input.rend(), is_set).base() - input.begin();
    for (const std::ptrdiff_t parts : {1, 2, 4}) {
      const std::ptrdiff_t size = ((end - first) / parts + 7) / 8 * 8;
      for (std::ptrdiff_t from = first; size > 0 && from < end; from += size) {
        edits.emplace_back([=](Case& c) {
          std::fill_n(c.inputs[i].begin() + from, std::min(size, end - from), 0);
        });
      }
    }
  }
}

}  // namespace

void add_value_edits(Edits& edits, const Case& test) {
  add_expression_edits(edits, test.program);
  add_input_edits(edits, test);
}

}  // namespace coopref
