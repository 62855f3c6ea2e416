#include "emulator/ptx/units/cluster.h"

namespace coopref::ptx {

void Warpgroup::reset() {
  for (Accumulator& accumulator : accumulators_) accumulator.first = nullptr;
  std::ranges::fill(holders_, 0);
  for (Member& each : members_) {
    each.committed.clear();
    each.finished = last_.number;
    each.has_fenced = false;
    ++each.fences;
  }
  last_.time = 0;
}

Warpgroup::Member& Warpgroup::member(const Warp& w) {
  Member& found = members_[w.index % size];
  found.uses.resize(w.registers.size());
  return found;
}

void Warpgroup::arrive(Warp& w, const step::Wgmma& step) {
  if (w.index / size * size + size > w.block.warps.size()) {
    w.context.fail(Rule::divergent, "wgmma needs four warps, and the block ends before that");
  }
  arrivals_[w.index % size] = &step;
  if (w.watch) check_registers(w, step);
  const bool is_last = std::ranges::count(arrivals_, &step) == size;
  if (is_last) issue(w, step);
  w.sleep(Warp::Wait::Kind::warpgroup);
  if (!is_last) return;
  arrivals_ = {};
  for (Warp& each : warps_of(w)) each.s.wake(whole_warp);
}

void Warpgroup::issue(Warp& w, const step::Wgmma& step) {
  const std::span<Warp> warps = warps_of(w);
  holders_.resize(w.registers.size());
  w.s.workgroup.note_change();
  w.s.workgroup.count_steps(step.shape.n);
  for (const Register word : step.a_fragment.words) retire(w, word);
  if (step.metadata) retire(w, step.metadata->word);
  std::optional<Event> event;
  if (w.watch) {
    event = w.watch->event({warps.front().s.index(), whole_warp}, Role::load, Actor::wgmma);
    event->source.unit /= size;
    event->proxy = Proxy::async;
    event->collective = true;
    last_ = {last_.number + 1, w.watch->causality.tick()};
  }
  const bool accumulates = w.defined({step.accumulates, 1}, 0, "whether D is added") != 0;
  w.s.act_as(Agent::all);
  accumulator_for(w, step, accumulates).add(warps, step, event);
}

Accumulator& Warpgroup::accumulator_for(Warp& w, const step::Wgmma& step, bool accumulates) {
  if (const std::uint8_t holder = holders_[step.d.words.front()]) {
    Accumulator& held = accumulators_[holder - 1];
    const step::Wgmma& first = *held.first;
    if (first.d.words == step.d.words && first.types == step.types && first.shape == step.shape &&
        first.saturates == step.saturates) {
      if (!accumulates) held.open(warps_of(w), step, false);
      return held;
    }
  }
  for (const Register word : step.d.words) retire(w, word);
  constexpr std::size_t most = 16;
  if (std::ranges::count(accumulators_, nullptr, &Accumulator::first) == 0) {
    accumulators_.size() < most ? void(accumulators_.emplace_back())
                                : retire(w, accumulators_.front().first->d.words.front());
  }
  const auto free = std::ranges::find(accumulators_, nullptr, &Accumulator::first);
  free->open(warps_of(w), step, accumulates);
  for (const Register word : step.d.words) holders_[word] = 1 + (free - accumulators_.begin());
  return *free;
}

void Warpgroup::retire(const Warp& w, Register held) {
  if (held >= holders_.size() || holders_[held] == 0) return;
  Accumulator& accumulator = accumulators_[holders_[held] - 1];
  for (const Register word : accumulator.first->d.words) holders_[word] = 0;
  accumulator.close(warps_of(w));
}

void Warpgroup::check_registers(Warp& w, const step::Wgmma& step) {
  Member& own = member(w);
  if (!own.has_fenced && w.watch->is_news(Rule::wgmma_fence)) {
    w.context.report(Rule::wgmma_fence, "no wgmma.fence precedes it");
  }
  for (const Fragment* fragment : {&step.a_fragment, &step.d}) {
    for (const Register word : fragment->words) {
      Use& use = own.uses[word];
      if (use.since_fence == own.fences && w.watch->is_news(Rule::wgmma_fence)) {
        w.context.report(Rule::wgmma_fence,
                         fmt::format("{} has used one of its registers since the last wgmma.fence",
                                     w.context.describe_site(use.other)));
      }
      use = {last_.number + 1, fragment == &step.d, 0, w.context.site};
    }
  }
}

void Warpgroup::fence(const Warp& w) {
  Member& own = member(w);
  ++own.fences;
  own.has_fenced = true;
}

void Warpgroup::commit(const Warp& w) { member(w).committed.push_back(last_); }

void Warpgroup::wait(Warp& w, std::uint32_t pending) {
  Member& own = member(w);
  if (own.committed.size() <= pending) return;
  const Issue done = own.committed.end()[-1 - std::ptrdiff_t{pending}];
  own.committed.erase(own.committed.begin(), own.committed.end() - pending);
  own.finished = done.number;
  Causality& causality = w.watch->causality;
  Source source = causality.source(Actor::wgmma, w.s.index());
  source.unit /= size;
  Knowledge finished;
  finished[Knowledge::reached] = causality.clock(source, done.time);
  causality.acquire(w.threads(), finished);
}

void Warpgroup::use(Warp& w, const step::UseRegisters& step) {
  for (const Register word : step.read) retire(w, word);
  for (const Register word : step.written) retire(w, word);
  if (!w.watch) return;
  Member& own = member(w);
  // Compilers leave moves where inline assembly names a register, and ptxas takes them out again.
  if (step.is_move) {
    for (const Register word : step.written) {
      own.uses[word] = step.read.empty() ? Use() : own.uses[step.read.front()];
    }
    return;
  }
  const auto check = [&](Register word, bool writes) {
    Use& use = own.uses[word];
    if (writes || use.accumulates) {
      use.since_fence = own.fences;
      use.other = w.context.site;
    }
    if (use.issue <= own.finished || !(writes || use.accumulates)) return;
    const Rule rule = use.accumulates ? Rule::early_accumulator : Rule::wgmma_registers;
    if (!w.watch->is_news(rule)) return;
    w.s.act_as(simt::first_lane(w.active()));
    w.context.report(rule, fmt::format("{} {} of {} before a wgmma.wait_group has covered that",
                                       writes ? "writes" : "reads",
                                       use.accumulates ? "an accumulator" : "a register of A",
                                       w.context.describe_site(use.wgmma)));
  };
  for (const Register word : step.read) check(word, false);
  for (const Register word : step.written) check(word, true);
}

void execute(Warp& w, const step::Wgmma& step) {
  if (w.gather_whole()) w.group.arrive(w, step);
}

void execute(Warp& w, const step::WgmmaFence&) {
  if (w.gather_whole() && w.watch) w.group.fence(w);
}

void execute(Warp& w, const step::WgmmaCommit&) {
  if (w.gather_whole() && w.watch) w.group.commit(w);
}

void execute(Warp& w, const step::WgmmaWait& step) {
  if (w.gather_whole() && w.watch) w.group.wait(w, step.pending);
}

void execute(Warp& w, const step::UseRegisters& step) { w.group.use(w, step); }

}  // namespace coopref::ptx
