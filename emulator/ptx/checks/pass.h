// Holds one event against the earlier ones on its bytes.
#pragma once

#include "emulator/ptx/checks/race_checker.h"

namespace coopref::ptx {

/// An earlier event is ordered if all of the RaceChecker's `viewers_` know that it is over.
class RaceChecker::Pass {
 public:
  /// Whether a lane stores what the bytes already hold. It is asked only about a race.
  using KeepsValue = races::RaceList::KeepsValue;

  Pass(RaceChecker& watch, const Event& event, const Memory& memory, const KeepsValue& keeps_value);

  /// Checks an access of one lane, or of `Agent::all`, and then remembers it.
  void touch(std::uint64_t offset, std::uint64_t size, std::uint32_t lane);

  /// The same for each access that `next(offset, lane)` gives, until it returns false. Most are one
  /// cell, whose events have been found harmless before.
  template <class Next>
  void touch_each(std::uint32_t size, Next next) {
    const std::uint64_t origin = origin_, harmless = harmless_;
    const std::uint64_t* const verdicts = ledger_.verdicts();
    const AccessHistory::Stamp first_stamp = AccessHistory::stamp(entry_, 0);
    const Role role = role_;
    const int shift = std::has_single_bit(size) && !is_strong(role) ? std::countr_zero(size) : -1;
    std::uint64_t number = ~std::uint64_t{0}, offset = 0;
    AccessHistory::Page* page = nullptr;
    AccessHistory::Set harmless_loads = 0;
    for (std::uint32_t lane = 0; next(offset, lane);) {
      const std::uint64_t at = origin + offset;
      if (at / AccessHistory::Page::size != number)
        page = &ledger_.page(number = at / AccessHistory::Page::size);
      if (page->shift == shift && (at & (size - 1)) == 0) [[likely]] {
        AccessHistory::Cell& cell = page->cells[at % AccessHistory::Page::size >> shift];
        const auto [store, loads, strong_stores, strong_loads] = cell;
        const AccessHistory::Stamp stamp = first_stamp + AccessHistory::stamp(0, lane);
        if ((strong_stores | strong_loads) == 0 &&
            (store == 0 || verdicts[AccessHistory::entry_of(store)] == harmless)) {
          if (role == Role::load) {
            cell[fmt::underlying(Role::load)] = loads == 0 ? stamp : joined(stamp, loads);
            continue;
          }
          if (loads == harmless_loads || are_harmless(loads)) {
            harmless_loads = loads;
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
  void for_each_suspect(const AccessHistory::Cell& cell, Visit visit);

  /// Most events are ordered with a pass in all their lanes, so that is asked first, and once.
  bool is_harmless(AccessHistory::Stamp stamp) {
    std::uint64_t& verdict = ledger_.verdicts()[AccessHistory::entry_of(stamp)];
    if (verdict == harmless_) return true;
    if (verdict != harmless_ + 1) verdict = harmless_ + !cannot_race_with(ledger_.event(stamp));
    return verdict == harmless_;
  }

  bool are_harmless(AccessHistory::Set set) {
    while (set != 0 && is_harmless(ledger_.newest(set))) set = ledger_.older(set);
    return set == 0;
  }

  /// The set with the stamp, and without those that it stands for from now on.
  AccessHistory::Set joined(AccessHistory::Stamp stamp, AccessHistory::Set set) {
    if (stamp != last_.stamp || set != last_.set) last_ = {stamp, set, join(stamp, set)};
    return last_.joined;
  }
  AccessHistory::Set join(AccessHistory::Stamp stamp, AccessHistory::Set set);

  template <class Predicate>
  bool for_all_viewers(Predicate holds) const;
  /// Whether a proxy fence lies between, or none is needed.
  bool is_fenced(const Event& earlier, std::uint32_t its_lane) const;
  bool cannot_race_with(const Event& earlier) const;
  bool is_ordered(const Event& earlier, std::uint32_t its_lane, std::uint32_t lane) const;
  void judge(AccessHistory::Stamp stamp, std::uint32_t lane, Span span);
  std::pair<Rule, std::string_view> race_with(const Event& earlier) const;
  std::pair<Rule, std::string_view> missing_fence(const Event& earlier) const;

  RaceChecker& watch_;
  const Event& event_;
  const Memory& memory_;
  const KeepsValue& keeps_value_;
  AccessHistory& ledger_;
  const Role role_;
  const std::uint64_t origin_;
  /// The verdict on an entry that is harmless for this pass. The next number says that it is not.
  const std::uint64_t harmless_;
  const std::uint32_t entry_;
  AccessHistory::Cell rivals_{};  // all ones for each role that conflicts
  struct {
    AccessHistory::Stamp stamp;
    AccessHistory::Set set, joined;
  } last_{};
};

}  // namespace coopref::ptx
