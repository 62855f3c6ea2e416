#include "emulator/ptx/checks/access_history.h"

#include <set>

namespace coopref::ptx {

std::uint32_t AccessHistory::enter(const Event& event) {
  if (entries_.size() + nodes_.size() > room_) collect_garbage();
  std::uint32_t& recent = recent_entries_[event.site % recent_entries_.size()];
  if (recent == 0 || entries_[recent] != event) {
    recent = entries_.size();
    entries_.push_back(event);
    verdicts_.resize(entries_.size());
    if (recent >= list_bit >> lane_bits) throw Unsupported("too many accesses to check for races");
  }
  return recent;
}

void AccessHistory::Page::refine(int finer) {
  const int more = std::exchange(shift, finer) - finer;
  cells.resize(cells.size() << more);
  for (std::size_t i = cells.size(); i-- > 0;) cells[i] = cells[i >> more];
}

AccessHistory::Page& AccessHistory::find_page(std::uint64_t number) {
  if (const auto found = pages_.find(number); found != pages_.end()) return found->second;
  if (spare_pages_.empty()) return pages_[number];
  Pages::node_type spare = std::move(spare_pages_.back());
  spare_pages_.pop_back();
  spare.key() = number;
  spare.mapped().shift = std::countr_zero(Page::size);
  spare.mapped().cells.assign(1, {});
  return pages_.insert(std::move(spare)).position->second;
}

void AccessHistory::clear() {
  if (entries_.size() == 1) return;
  while (!pages_.empty()) spare_pages_.push_back(pages_.extract(pages_.begin()));
  entries_.resize(1);
  nodes_.clear();
  recent_entries_ = {};
  recent_pages_ = {};
  has_narrow_atomics = false;
}

void AccessHistory::collect_garbage() {
  AccessHistory kept;
  std::vector<std::uint32_t> new_numbers(entries_.size());
  const auto keep = [&](Stamp old) {
    std::uint32_t& number = new_numbers[old >> lane_bits];
    if (number == 0) {
      number = kept.entries_.size();
      kept.entries_.push_back(event(old));
    }
    return stamp(number, lane_of(old));
  };
  // Of the accesses of one actor, the newest stands for the others.
  const auto keep_set = [&](Set set) {
    if (older(set) == 0) return keep(set);
    std::set<std::pair<Source, simt::Mask>> seen;
    std::vector<Stamp> stamps;
    for (; set != 0; set = older(set)) {
      const Event& its = event(newest(set));
      const std::uint32_t lane = lane_of(newest(set));
      const simt::Mask lanes = lane == Agent::all ? its.lanes : simt::lane_bit(lane);
      if (seen.emplace(its.source, lanes).second) stamps.push_back(keep(newest(set)));
    }
    for (; !stamps.empty(); stamps.pop_back()) set = kept.with(stamps.back(), set);
    return set;
  };
  std::size_t cells = 0;
  for (auto& [number, page] : pages_) {
    Cell last_old{}, last_new{};
    for (Cell& cell : page.cells) {
      for (std::size_t role = 0; role < cell.size(); ++role) {
        if (cell[role] != last_old[role])
          last_new[role] = cell[role] == 0 ? 0 : keep_set(cell[role]);
      }
      last_old = std::exchange(cell, last_new);
    }
    cells += page.cells.size();
  }
  entries_ = std::move(kept.entries_);
  nodes_ = std::move(kept.nodes_);
  recent_entries_ = {};
  room_ = std::max(least_room, 4 * (entries_.size() + nodes_.size()) + cells);
}

}  // namespace coopref::ptx
