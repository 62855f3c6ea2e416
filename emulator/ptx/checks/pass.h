// Holds one event against the earlier ones on its bytes.
#pragma once

#include "emulator/ptx/checks/watch.h"

namespace coopref::ptx {

/// An earlier event is ordered if all of the Watch's `viewers_` know that it is over.
class Watch::Pass {
 public:
  /// Whether a lane stores what the bytes already hold. It is asked only about a race.
  using KeepsValue = races::RaceList::KeepsValue;

  Pass(Watch& watch, const Event& event, const Memory& memory, const KeepsValue& keeps_value);

  /// Checks an access of one lane, or of `Agent::all`, and then remembers it.
  void touch(std::uint64_t offset, std::uint64_t size, std::uint32_t lane) {
    const Ledger::Stamp stamp = Ledger::stamp(entry_, lane);
    for_cells(offset, size, [&](Ledger::Cell& cell, const Span& span) {
      for_unsettled(cell, [&](Ledger::Stamp earlier) { judge(earlier, lane, span); });
      if (role_ == Role::store) {
        cell = {stamp};
      } else {
        Ledger::Set& set = cell[fmt::underlying(role_)];
        set = set == 0 ? stamp : joined(stamp, set);
      }
    });
  }

  /// Whether no lane has to be judged by itself on these bytes.
  bool is_quiet(std::uint64_t offset, std::uint32_t size);

 private:
  struct Span {
    std::uint64_t offset, size;
  };

  template <class Visit>
  [[gnu::always_inline]] void for_cells(std::uint64_t offset, std::uint64_t size, Visit visit) {
    for (std::uint64_t at = origin_ + offset, end = at + size; at < end;) {
      Ledger::Page& page = ledger_.page(at / Ledger::Page::size);
      const std::uint32_t first = at % Ledger::Page::size;
      for (Ledger::Cell& cell :
           page.cells_of(first, std::min<std::uint64_t>(first + end - at, Ledger::Page::size))) {
        visit(cell, Span{at - origin_, 1U << page.shift});
        at += 1U << page.shift;
      }
    }
  }

  template <class Visit>
  [[gnu::always_inline]] void for_unsettled(const Ledger::Cell& cell, Visit visit) {
    const auto walk = [&](std::size_t role) {
      for (Ledger::Set set = cell[role] & rivals_[role]; set != 0; set = ledger_.older(set)) {
        if (!is_settled(ledger_.newest(set))) [[unlikely]]
          visit(ledger_.newest(set));
      }
    };
    walk(0);
    walk(1);
    if ((cell[2] | cell[3]) == 0) return;
    walk(2);
    walk(3);
  }

  /// Most events are ordered with a pass in all their lanes, so that is asked first, and once.
  bool is_settled(Ledger::Stamp stamp) {
    std::uint64_t& verdict = ledger_.verdict(stamp);
    if (verdict == settled_) return true;
    if (verdict != settled_ + 1) verdict = settled_ + !settles(ledger_.event(stamp));
    return verdict == settled_;
  }

  /// The set with the stamp, and without those that it stands for from now on.
  Ledger::Set joined(Ledger::Stamp stamp, Ledger::Set set) {
    if (stamp != last_.stamp || set != last_.set) last_ = {stamp, set, join(stamp, set)};
    return last_.joined;
  }
  Ledger::Set join(Ledger::Stamp stamp, Ledger::Set set);

  template <class Predicate>
  bool for_all_viewers(Predicate holds) const;
  /// Whether a proxy fence lies between, or none is needed.
  bool is_fenced(const Event& earlier, std::uint32_t its_lane) const;
  bool settles(const Event& earlier) const;
  bool is_ordered(const Event& earlier, std::uint32_t its_lane, std::uint32_t lane) const;
  void judge(Ledger::Stamp stamp, std::uint32_t lane, Span span);
  std::pair<Rule, std::string_view> race_with(const Event& earlier) const;
  std::pair<Rule, std::string_view> missing_fence(const Event& earlier) const;

  Watch& watch_;
  const Event& event_;
  const Memory& memory_;
  const KeepsValue& keeps_value_;
  Ledger& ledger_;
  const Role role_;
  const std::uint64_t origin_;
  /// The verdict on an entry that is settled for this pass. The next number says that it is not.
  const std::uint64_t settled_;
  const std::uint32_t entry_;
  Ledger::Cell rivals_{};  // all ones for each role that conflicts
  struct {
    Ledger::Stamp stamp;
    Ledger::Set set, joined;
  } last_{};
};

}  // namespace coopref::ptx
