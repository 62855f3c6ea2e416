#include "device_runners/cuda/executions.h"

#include <algorithm>

#include "emulator/program/frame.h"

namespace coopref {
namespace {

constexpr std::uint32_t max_traced_steps = 100'000;
constexpr std::size_t max_traced_layouts = 4096;

/// One subgroup that leaves out all work on matrices and memory.
class Tracer : public Frame {
 public:
  using Frame::Frame;

  void trace(const Block& block, Executions& executions, std::uint32_t& steps) {
    if (++steps > max_traced_steps) throw Unsupported("too many steps");
    for (const Statement& statement : block) {
      std::vector<TensorLayout>& layouts = executions[&statement];
      const auto note = [&](LayoutId id) {
        if (std::ranges::count(layouts, (*this)[id]) == 0) layouts.push_back((*this)[id]);
        if (layouts.size() > max_traced_layouts) throw Unsupported("too many layouts");
      };
      if (const auto* loop = statement.as<op::Loop>()) {
        for (std::uint32_t i = 0, count = index(loop->count); i < count; ++i) {
          set_counter(loop->counter, i);
          trace(loop->body, executions, steps);
        }
      } else if (const auto* branch = statement.as<op::Branch>()) {
        trace(index(branch->condition) ? branch->then : branch->otherwise, executions, steps);
      } else if (const auto* load = statement.as<op::LoadTensor>()) {
        note(load->layout);
      } else if (const auto* store = statement.as<op::StoreTensor>()) {
        note(store->layout);
      } else if (statement.as<op::SetLayout>()) {
        perform(statement);
      }
    }
  }

 private:
  Element read(const Expr& node, std::uint32_t position) override {
    if (node.kind == Expr::Kind::length) throw Unsupported("the device chooses the length");
    return Frame::read(node, position);
  }
};

}  // namespace

Executions trace_executions(const Case& test) {
  static const Profile exact = load_profile("exact");
  Context context(exact, test.launch, {});
  std::vector<Memory> no_arrays;
  Frame::Matrices no_matrices;
  Executions executions;
  std::uint32_t steps = 0;
  try {
    for (std::uint32_t workgroup = 0; workgroup < test.launch.workgroups; ++workgroup) {
      context.agent.workgroup = workgroup;
      for (std::uint32_t subgroup = 0; subgroup < test.launch.subgroups; ++subgroup) {
        Tracer(context, test.program, no_arrays, no_matrices, subgroup)
            .trace(test.program.body, executions, steps);
      }
    }
  } catch (const Error&) {
    return {};
  }
  return executions;
}

}  // namespace coopref
