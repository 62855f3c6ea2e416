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
  void touch(std::uint64_t offset, std::uint64_t size, std::uint32_t lane);

  /// The same for each access that `next(offset, lane)` gives, until it returns false. Most are one
  /// cell, whose events have been found settled before.
  template <class Next>
  void touch_each(std::uint32_t size, Next next) {
    const std::uint64_t origin = origin_, settled = settled_;
    const std::uint64_t* const verdicts = ledger_.verdicts();
    const Ledger::Stamp first_stamp = Ledger::stamp(entry_, 0);
    const Role role = role_;
    const int shift = std::has_single_bit(size) && !is_strong(role) ? std::countr_zero(size) : -1;
    std::uint64_t number = ~std::uint64_t{0}, offset = 0;
    Ledger::Page* page = nullptr;
    Ledger::Set settled_loads = 0;
    for (std::uint32_t lane = 0; next(offset, lane);) {
      const std::uint64_t at = origin + offset;
      if (at / Ledger::Page::size != number) page = &ledger_.page(number = at / Ledger::Page::size);
      if (page->shift == shift && (at & (size - 1)) == 0) [[likely]] {
        Ledger::Cell& cell = page->cells[at % Ledger::Page::size >> shift];
        const auto [store, loads, strong_stores, strong_loads] = cell;
        const Ledger::Stamp stamp = first_stamp + Ledger::stamp(0, lane);
        if ((strong_stores | strong_loads) == 0 &&
            (store == 0 || verdicts[Ledger::entry_of(store)] == settled)) {
          if (role == Role::load) {
            cell[fmt::underlying(Role::load)] = loads == 0 ? stamp : joined(stamp, loads);
            continue;
          }
          if (loads == settled_loads || are_settled(loads)) {
            settled_loads = loads;
            cell = {stamp};
            continue;
          }
        }
      }
      touch(offset, size, lane);
    }
  }

  /// Whether no lane has to be judged by itself on these bytes.
  bool is_quiet(std::uint64_t offset, std::uint32_t size);

 private:
  struct Span {
    std::uint64_t offset, size;
  };

  template <class Visit>
  void for_cells(std::uint64_t offset, std::uint64_t size, Visit visit);
  template <class Visit>
  void for_unsettled(const Ledger::Cell& cell, Visit visit);

  /// Most events are ordered with a pass in all their lanes, so that is asked first, and once.
  bool is_settled(Ledger::Stamp stamp) {
    std::uint64_t& verdict = ledger_.verdicts()[Ledger::entry_of(stamp)];
    if (verdict == settled_) return true;
    if (verdict != settled_ + 1) verdict = settled_ + !settles(ledger_.event(stamp));
    return verdict == settled_;
  }

  bool are_settled(Ledger::Set set) {
    while (set != 0 && is_settled(ledger_.newest(set))) set = ledger_.older(set);
    return set == 0;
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
