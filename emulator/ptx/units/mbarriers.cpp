#include "emulator/ptx/units/mbarriers.h"

namespace coopref::ptx {
namespace {

Event mbarrier_event(const Warp& w, Mask lanes, Role role) {
  Event event = w.watch->event({w.s.index(), lanes}, role);
  event.proxy = Proxy::any;
  return event;
}

void watch_mbarrier(Warp& w, Mask lanes, const Location& at, Role role) {
  if (!w.watch) return;
  Row row{at.area, lanes, 8};
  row.offsets.fill(at.offset);
  watch_row(w, mbarrier_event(w, lanes, role), row);
}

Mbarrier& find_mbarrier(Warp& w, Mask lanes, const Location& at, Role role) {
  const auto found = at.area.owner->mbarriers.find(at.offset);
  const bool is_valid = found != at.area.owner->mbarriers.end() && found->second.expected != 0;
  watch_mbarrier(w, lanes, at, role);
  if (is_valid && read_bits(at.data(), 8) == Mbarrier::mark) return found->second;
  w.s.act_as(simt::first_lane(lanes));
  w.context.fail(Rule::mbarrier_state,
                 fmt::format("the mbarrier at byte {} of {} {}", at.offset, at.memory().name(),
                             is_valid ? "has been overwritten"
                                      : "is not initialized; mbarrier.init and a barrier must come "
                                        "before its use"));
}

/// Calls `visit(lanes, location)` for the active lanes that agree on the address and on `other`.
template <class Visit>
void for_mbarriers(Warp& w, const AddressOperand& at, simt::Range other, Visit visit) {
  for (Mask rest = w.active(), same = 0; rest != 0; rest &= ~same) {
    same = w.registers.agreeing(other, w.registers.agreeing(at.base.range(), rest));
    visit(same, locate_shared(w, simt::first_lane(same), at, mbarrier_extent));
  }
}

/// Whether a thread knows that the phase before the present one has ended.
bool knows_last_phase(const Warp& w, const Knowledge& known, const Mbarrier& barrier) {
  return w.watch->causality.time_of(known[Knowledge::reached], barrier.source) + 1 >= barrier.time;
}

/// Copies finish at once here, so what a kernel does after a failed test would seldom be checked.
/// On a GPU they may be in flight for any thread that has not learnt otherwise. So each warp's
/// first test of such a phase fails.
bool comes_too_early(const Warp& w, Mask lanes, Mbarrier& barrier) {
  const auto warp = static_cast<std::size_t>(&w - w.block.warps.data());
  if (!barrier.early[warp]) return false;
  bool is_known = false;
  w.watch->causality.known(w.s.index()).each(lanes, [&](const Knowledge& known, Mask) {
    is_known = is_known || knows_last_phase(w, known, barrier);
  });
  barrier.early[warp] = is_known;
  return !is_known;
}

}  // namespace

MbarrierUse::MbarrierUse(Warp& w, Mask lanes, const Location& at, Role role)
    : barrier(find_mbarrier(w, lanes, at, role)),
      w_(w),
      who_{w.s.index(), lanes},
      offset_(at.offset) {}

Event MbarrierUse::copy_event(Role role, Proxy proxy) const {
  Event event = w_.watch->event(who_, role);
  event.source = barrier.source;
  event.time = barrier.time;
  event.proxy = proxy;
  return event;
}

void MbarrierUse::complete_copy(std::int64_t bytes) {
  if (w_.watch) offer(w_.watch->causality.progress(who_));
  barrier.has_copy = true;
  expect(-bytes);
}

void MbarrierUse::expect(std::int64_t bytes) {
  check_phase();
  barrier.bytes += bytes;
  if (std::abs(barrier.bytes) > Mbarrier::most) {
    fail(fmt::format("would await {} bytes, beyond 2^20", barrier.bytes));
  }
  end_phase_if_complete();
}

void MbarrierUse::arrive(std::int64_t count) {
  check_phase();
  if (count > barrier.pending) {
    fail(fmt::format("gets {} arrivals, where its phase lacks {} and {} bytes", count,
                     barrier.pending, barrier.bytes));
  }
  barrier.pending -= count;
  end_phase_if_complete();
}

void MbarrierUse::check_phase() {
  w_.s.workgroup.note_change();
  if (!w_.watch || barrier.phase == 0) return;
  w_.watch->causality.known(who_.warp).each(who_.lanes, [&](const Knowledge& known, Mask lanes) {
    if (knows_last_phase(w_, known, barrier)) return;
    if (!w_.watch->is_news(Rule::mbarrier_phase)) return;
    w_.s.act_as(simt::first_lane(lanes));
    w_.context.report(
        Rule::mbarrier_phase,
        fmt::format("counts in phase {} of the mbarrier at byte {}, but no wait shows "
                    "that phase {} has ended, so it could count there",
                    barrier.phase, offset_, barrier.phase - 1));
  });
}

void MbarrierUse::end_phase_if_complete() {
  if (barrier.pending != 0 || barrier.bytes != 0) return;
  if (w_.watch) {
    const Causality& causality = w_.watch->causality;
    for (const Event& wait : std::exchange(barrier.waits, {})) {
      if (Viewpoint{causality, barrier.offered}.follows(wait, Agent::all)) continue;
      if (!w_.watch->is_news(Rule::mbarrier_phase)) continue;
      w_.s.act_as(simt::first_lane(who_.lanes));
      w_.context.report(Rule::mbarrier_phase,
                        fmt::format("ends phase {} of the mbarrier at byte {}, while {} may still "
                                    "wait for the phase before, and would then miss it",
                                    barrier.phase, offset_, w_.watch->describe(wait)));
    }
    barrier.offered[Knowledge::reached] |= causality.clock(barrier.source, barrier.time);
    barrier.completed = barrier.offered;
    barrier.early = std::exchange(barrier.has_copy, false) ? ~0U : 0U;
  }
  ++barrier.phase;
  ++barrier.time;
  barrier.pending = barrier.expected;
}

void MbarrierUse::fail(std::string_view problem) const {
  w_.s.act_as(simt::first_lane(who_.lanes));
  w_.context.fail(Rule::mbarrier_state,
                  fmt::format("the mbarrier at byte {} {}", offset_, problem));
}

void execute(Warp& w, const step::MbarrierInit& step) {
  w.s.workgroup.note_change();
  for_mbarriers(w, step.at, step.count.range(), [&](Mask lanes, const Location& at) {
    const std::uint32_t lane = simt::first_lane(lanes);
    const auto count = static_cast<std::int64_t>(w.defined(step.count, lane, "the count"));
    if (step.count.width != 0 && (count == 0 || count > Mbarrier::most)) {
      w.refuse(lane, fmt::format("an mbarrier expects 1 to 2^20 - 1 arrivals, not {}", count));
    }
    Block& block = *at.area.owner;
    const auto unit = static_cast<std::uint32_t>(block.mbarriers.size());
    const auto [found, is_new] = block.mbarriers.try_emplace(at.offset);
    Mbarrier& barrier = found->second;
    if (w.watch) {
      Event event = mbarrier_event(w, lanes, Role::store);
      event.collective = !std::has_single_bit(lanes);
      watch_run(w, event, at, 8);
      if (is_new) {
        barrier.source = w.watch->causality.source(Actor::mbarrier, block.warps.front().s.index());
        barrier.source.unit = unit;
      }
    }
    barrier = {
        .source = barrier.source, .expected = count, .pending = count, .time = barrier.time + 1};
    write_bits(at.data(), 8, count == 0 ? 0 : Mbarrier::mark);
    at.memory().define(at.offset, 8);
  });
}

void execute(Warp& w, const step::MbarrierUpdate& step) {
  for_mbarriers(w, step.at, {}, [&](Mask lanes, const Location& at) {
    MbarrierUse use(w, lanes, at, Role::strong_store);
    if (w.watch && step.arrivals.width != 0) {
      Causality& causality = w.watch->causality;
      const Threads who{w.s.index(), lanes};
      const bool is_remote = at.area.owner != &w.block;
      use.offer(step.order.releases ? causality.release(who) : causality.relaxed(who, is_remote));
      if (!step.order.releases) use.offer(causality.progress(who));
      if (is_remote && !step.order.wide && w.watch->is_news(Rule::narrow_scope)) {
        w.context.report(Rule::narrow_scope,
                         fmt::format("arrives at an mbarrier of rank {} with the scope .cta, where "
                                     "the ISA asks for .cluster",
                                     at.area.owner->rank));
      }
    }
    simt::for_lanes(lanes, [&](std::uint32_t lane) {
      const auto number = [&](Scalar operand) {
        return static_cast<std::int64_t>(w.defined(operand, lane, "a count"));
      };
      const std::int64_t bytes = number(step.expected_bytes) - number(step.completed_bytes),
                         arrivals = number(step.arrivals);
      const Bits state = use.barrier.phase | static_cast<Bits>(use.barrier.pending) << 32;
      if (bytes != 0) use.expect(bytes);
      if (step.drops) use.barrier.expected -= arrivals;
      if (arrivals != 0) use.arrive(arrivals);
      if (step.state) w.registers.put({*step.state, 64}, lane, {state});
    });
  });
}

void execute(Warp& w, const step::MbarrierAwaitCopies& step) {
  for_mbarriers(w, step.at, {}, [&](Mask lanes, const Location& at) {
    MbarrierUse use(w, lanes, at, Role::strong_load);
    if (w.watch) {
      Causality& causality = w.watch->causality;
      Knowledge offer = causality.progress({w.s.index(), lanes});
      offer[Knowledge::ordered] =
          causality.clock(causality.source(Actor::copy, w.s.index()), lanes, causality.tick());
      use.offer(offer);
    }
    simt::for_lanes(lanes, [&](std::uint32_t) { use.arrive(step.counts ? 1 : 0); });
  });
}

void execute(Warp& w, const step::MbarrierTest& step) {
  std::optional<std::uint32_t> unfinished;
  Mask passed = 0;
  for_mbarriers(w, step.at, {step.phase, 1}, [&](Mask lanes, const Location& at) {
    const std::uint32_t lane = simt::first_lane(lanes);
    if (at.area.owner != &w.block) w.refuse(lane, "no thread can wait on another block's mbarrier");
    Mbarrier& barrier = MbarrierUse(w, lanes, at, Role::strong_load).barrier;
    if ((w.defined({step.phase, 32}, lane, "the phase") ^ barrier.phase) % 2 == 0) {
      unfinished = at.offset;
      return;
    }
    if (comes_too_early(w, lanes, barrier)) return;
    passed |= lanes;
    if (!w.watch) return;
    const Threads who{w.s.index(), lanes};
    Event wait = mbarrier_event(w, lanes, Role::load);
    wait.collective = true;
    std::erase_if(barrier.waits, [&](const Event& other) { return other.source == wait.source; });
    barrier.waits.push_back(wait);
    if (step.order.acquires) return w.watch->causality.acquire(who, barrier.completed);
    w.watch->causality.observe(who, barrier.completed, false);
  });
  w.registers.fill({step.result, 1}, {0}, w.s.selection());
  w.registers.fill({step.result, 1}, {1}, w.registers.select(passed));
  if (unfinished) w.poll(Warp::Wait::Kind::mbarrier, *unfinished);
}

}  // namespace coopref::ptx
