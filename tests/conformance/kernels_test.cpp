// Each shape of a real kernel is generated, and shows the mistake that a compiler can make with it.
#include <gtest/gtest.h>

#include "conformance/generator/generator.h"
#include "conformance/judge.h"
#include "conformance/kernel_features.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

using Miscompile = std::function<void(Program&, Block& loop_body)>;

void in_place_of(Operator op, Expr& root, std::size_t operand) {
  for_each_node(root, [&](Expr& node) {
    if (node.kind == Expr::Kind::binary && node.op == op) node = Expr(node.operands[operand]);
  });
}

/// The last accumulator is spilled, and the next iteration reloads another.
void reload_from_the_wrong_slot(Program&, Block& body) {
  std::vector<op::MulAdd*> products;
  for (Statement& statement : body) {
    if (auto* found = statement.as<op::MulAdd>()) products.push_back(found);
  }
  products.back()->c = products.front()->c;
}

/// A copy and its source get the same registers, although both are alive.
void coalesce_copies(Program&, Block& body) {
  std::map<MatrixId, MatrixId> source;
  for (Statement& statement : body) {
    if (const auto* copy = statement.as<op::Convert>()) source[copy->result] = copy->source;
    if (auto* found = statement.as<op::MulAdd>()) found->a = source.at(found->a);
  }
}

void store_to_the_half_in_use(Program&, Block& body) {
  for (Statement& statement : body) {
    if (auto* store = statement.as<op::Store>()) in_place_of(Operator::bit_xor, store->element, 0);
  }
}

void forget_the_running_maximum(Program& program, Block& body) {
  std::erase_if(body, [&](const Statement& statement) {
    const auto* each = statement.as<op::PerComponent>();
    return each && program[each->function].body.op == Operator::maximum;
  });
}

void take_the_lowest_nibble(Program& program, Block&) {
  for (Function& function : program.functions) in_place_of(Operator::shift_right, function.body, 0);
}

TEST(Kernels, APlantedFaultInEachShapeIsCaught) {
  const std::map<std::string_view, Miscompile> faults = {
      {"register-tile", reload_from_the_wrong_slot},
      {"prefetch", coalesce_copies},
      {"double-buffer", store_to_the_half_in_use},
      {"online-softmax", forget_the_running_maximum},
      {"quantised", take_the_lowest_nibble}};
  const Profile profile = load_profile("sm90-vulkan");
  const Generator generator(profile.capabilities, profile);
  std::set<std::string_view> uncaught(kernel_shapes.begin(), kernel_shapes.end());
  for (int index = 0; index < 1000 && !uncaught.empty(); ++index) {
    const Case test = generator.generate(11, index);
    std::erase_if(uncaught, [&](std::string_view shape) {
      Case wrong = test;
      for (Statement& statement : wrong.program.body) {
        auto* loop = statement.as<op::Loop>();
        if (loop && kernel_features(test.program, *loop).contains(fmt::format("kernel:{}", shape)))
          faults.at(shape)(wrong.program, loop->body);
      }
      if (wrong == test) return false;
      const Buffers outputs =
          interpret(wrong, profile, {.classify = false, .checks = false}).buffers();
      return compare(test, expect(test, profile), outputs).verdict != Verdict::pass;
    });
  }
  EXPECT_EQ(fmt::to_string(fmt::join(uncaught, ", ")), "");
}

}  // namespace
}  // namespace coopref
