// bar, barrier and mbarrier (ISA 9.7.13), and setmaxnreg, which waits too (ISA 9.7.19.5).
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

void lower_cluster_barrier(Line& in) {
  in.take("aligned");
  const Order order = in.take_order({true, true, true});
  if (in.take("arrive")) return in.b.add(step::ClusterArrive{order.releases});
  if (!in.take("wait")) in.lack();
  in.b.add(step::ClusterWait{});
}

void lower_barrier(Line& in) {
  if (in.take("cluster")) return lower_cluster_barrier(in);
  if (in.take("warp") && in.take("sync"))
    return in.b.add(step::WarpBarrier{in.read(0, 32).scalar().first});
  in.take("cta");
  enum Mode : std::uint8_t { sync, arrive, reduce };
  const auto mode = in.take_one("sync", "arrive", "red");
  if (!mode) in.lack();
  const std::size_t votes = mode == reduce ? 1 : 0;  // its result comes first, and its vote last
  step::Barrier step{.number = in.read(votes, 32).scalar(),
                     .aligned = in.take("aligned") || in.instruction.mnemonic == "bar",
                     .waits = mode != arrive};
  if (in.count() > 1 + 2 * votes) step.threads = in.read(votes + 1, 32).scalar();
  if (mode == reduce) step.vote = in.read(in.count() - 1, 1).scalar();
  in.b.add(step);
  if (mode != reduce) return;
  const auto reduction = in.take_one("popc", "and", "or");
  if (!reduction) in.lack();
  in.type();
  const Value voters = in.b.temporary(32), ayes = in.b.temporary(32);
  in.b.add(step::CountVotes{voters.halves[0].at, ayes.halves[0].at});
  in.write(std::array{ayes, equal(ayes, voters), ~equal(ayes, 0)}[*reduction]);
}

void arrive_at_mbarrier(Line& in, Space space, bool drops) {
  in.take("noComplete");
  const Value state = in.b.temporary(64);
  const Scalar count = (in.count() > 2 ? in.read(2, 32) : in.b.constant(1, 32)).scalar();
  step::MbarrierUpdate step{
      .at = in.address(1, space),
      .arrivals = count,
      .drops = drops,
      .state = state.halves[0].at,
      .order = in.take_order({.strong = true, .releases = true, .wide = false})};
  if (in.take("expect_tx"))
    step.expected_bytes = std::exchange(step.arrivals, in.b.constant(1, 32).scalar());
  in.b.add(step);
  in.write(state);
}

void test_mbarrier(Line& in, Space space) {
  const Value phase = in.read(2, in.take("parity") ? 32 : 64).low(), passed = in.b.temporary(1);
  if (in.count() > 3) in.operand(3);  // a hint of how long to wait
  in.b.add(step::MbarrierTest{in.address(1, space), passed.halves[0].at, phase.scalar().first,
                              in.take_order({.strong = true, .acquires = true, .wide = false})});
  in.write(passed);
}

void lower_mbarrier(Line& in) {
  const Space space = in.take_space();
  in.take("b64");
  if (in.take("init"))
    return in.b.add(step::MbarrierInit{in.address(0, space), in.read(1, 32).scalar()});
  if (in.take("inval")) return in.b.add(step::MbarrierInit{in.address(0, space)});
  if (const auto kind = in.take_one("arrive", "arrive_drop"))
    return arrive_at_mbarrier(in, space, kind == 1);
  if (in.take_one("test_wait", "try_wait")) return test_mbarrier(in, space);
  if (in.take("pending_count")) return in.write(in.read(1, 64).high());
  const auto kind = in.take_one("expect_tx", "complete_tx");
  if (!kind) in.lack();
  step::MbarrierUpdate step{.at = in.address(0, space), .order = in.take_order()};
  (kind == 0 ? step.expected_bytes : step.completed_bytes) = in.read(1, 32).scalar();
  in.b.add(step);
}

void set_register_count(Line& in) {
  in.ignore({"sync", "aligned", "u32"});
  const auto action = in.take_one("dec", "inc");
  if (!action) in.lack();
  const Bits count = in.immediate(0);
  if (count < 24 || count > 256 || count % 8 != 0) {
    in.fail("the count must be a multiple of 8 from 24 to 256");
  }
  // ptxas ignores the instruction if it cannot tell how many registers a thread starts with.
  if (in.kernel.layout.entry.registers == 0) return;
  in.b.add(step::SetRegisterCount{static_cast<std::uint32_t>(count), action == 1});
}

}  // namespace

Lowerers barrier_instructions() {
  return {{"bar", lower_barrier},
          {"barrier", lower_barrier},
          {"mbarrier", lower_mbarrier},
          {"setmaxnreg", set_register_count}};
}

}  // namespace coopref::ptx
