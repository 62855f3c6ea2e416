// Vector clocks that share their parts.
#pragma once

#include <memory>
#include <vector>

#include "emulator/memory/access.h"

namespace coopref::races {

/// Each workgroup counts its own synchronizing operations, from 1.
using Time = std::uint32_t;

/// For each invocation, a time up to which its accesses are covered.
///
/// A clock is an immutable trie over workgroups, so a copy is a pointer, and a join costs only as
/// much as the two differ (Okasaki and Gill, "Fast Mergeable Integer Maps").
class Clock {
 public:
  Clock() = default;
  /// Covers some lanes of one subgroup.
  Clock(const WorkgroupShape& shape, const Agent& subgroup, LaneSet lanes, Time time);

  bool empty() const { return !root_; }
  /// Of one invocation. For a lane of `all`, it is a time that the whole subgroup is sure to have.
  Time time_of(const WorkgroupShape& shape, const Agent& agent) const;
  /// The part that covers the instance of this scope which holds `agent`.
  Clock within(const WorkgroupShape& shape, const Agent& agent, Reach scope) const;
  Clock& operator|=(const Clock& other) {
    if (root_ != other.root_) root_ = join(root_, other.root_);
    return *this;
  }
  /// Whether they are one object, which is cheaper to tell than whether they are equal.
  bool operator==(const Clock&) const = default;

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;

  static Link join(const Link& x, const Link& y);
  const Link* leaf(std::uint32_t workgroup) const;

  Link root_;
};

}  // namespace coopref::races
