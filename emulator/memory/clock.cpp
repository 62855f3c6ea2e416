#include "emulator/memory/clock.h"

namespace coopref::races {

struct Clock::Node {
  std::uint32_t prefix;   // the bits above `bit` that its workgroups share; a leaf's workgroup
  std::uint32_t bit = 0;  // which tells the children apart; 0 in a leaf
  std::array<Link, 2> children;
  /// A leaf's: one for each subgroup, then one for each invocation. Zeros at the end are left out.
  std::vector<Time> times;

  bool holds(std::uint32_t workgroup) const {
    return (bit == 0 ? workgroup : workgroup & ~(bit | (bit - 1))) == prefix;
  }
  Time at(std::size_t slot) const { return slot < times.size() ? times[slot] : 0; }
  bool covers(const Node& other) const {
    return times.size() >= other.times.size() &&
           std::equal(other.times.begin(), other.times.end(), times.begin(), std::less_equal());
  }
};

namespace {

std::size_t slot_of(const WorkgroupShape& shape, std::uint32_t subgroup, std::uint32_t lane) {
  return shape.subgroups() + subgroup * shape.subgroup_size + lane;
}

}  // namespace

Clock::Clock(const WorkgroupShape& shape, const Agent& subgroup, LaneSet lanes, Time time) {
  Node node{subgroup.workgroup};
  const auto set = [&](std::size_t slot) {
    node.times.resize(slot + 1);
    node.times[slot] = time;
  };
  if (lanes == shape.lanes_of(subgroup.subgroup)) {
    set(subgroup.subgroup);
  } else {
    for_each_lane(lanes, [&](std::uint32_t lane) { set(slot_of(shape, subgroup.subgroup, lane)); });
  }
  root_ = std::make_shared<const Node>(std::move(node));
}

const Clock::Link* Clock::leaf(std::uint32_t workgroup) const {
  if (!root_) return nullptr;
  const Link* link = &root_;
  while ((*link)->bit != 0) link = &(*link)->children[(workgroup & (*link)->bit) != 0];
  return (*link)->prefix == workgroup ? link : nullptr;
}

Time Clock::time_of(const WorkgroupShape& shape, const Agent& agent) const {
  const Link* link = leaf(agent.workgroup);
  if (!link) return 0;
  const Time whole = (*link)->at(agent.subgroup);
  if (agent.lane == Agent::all) return whole;
  return std::max(whole, (*link)->at(slot_of(shape, agent.subgroup, agent.lane)));
}

Clock Clock::within(const WorkgroupShape& shape, const Agent& agent, Reach scope) const {
  if (scope == Reach::device) return *this;
  Clock part;
  const Link* link = leaf(agent.workgroup);
  if (!link) return part;
  part.root_ = *link;
  if (scope == Reach::workgroup) return part;
  Node node = **link;
  const std::size_t first = slot_of(shape, agent.subgroup, 0);
  for (std::size_t slot = 0; slot < node.times.size(); ++slot) {
    if (slot != agent.subgroup && slot - first >= shape.subgroup_size) node.times[slot] = 0;
  }
  part.root_ = std::make_shared<const Node>(std::move(node));
  return part;
}

/// Returns an operand wherever it can, so that clocks go on sharing their nodes.
Clock::Link Clock::join(const Link& x, const Link& y) {
  if (!x || !y || x == y) return x ? x : y;
  if (x->bit < y->bit) return join(y, x);
  if (!x->holds(y->prefix)) {
    const std::uint32_t bit = std::bit_floor(x->prefix ^ y->prefix);
    Node parent{x->prefix & ~(bit | (bit - 1)), bit, {x, y}};
    if ((x->prefix & bit) != 0) std::swap(parent.children[0], parent.children[1]);
    return std::make_shared<const Node>(std::move(parent));
  }
  if (x->bit == 0) {
    if (x->covers(*y)) return x;
    if (y->covers(*x)) return y;
    Node both{x->prefix, 0, {}, std::vector<Time>(std::max(x->times.size(), y->times.size()))};
    for (std::size_t i = 0; i < both.times.size(); ++i)
      both.times[i] = std::max(x->at(i), y->at(i));
    return std::make_shared<const Node>(std::move(both));
  }
  std::array<Link, 2> children = x->children;
  if (x->bit == y->bit) {
    children = {join(children[0], y->children[0]), join(children[1], y->children[1])};
    if (children == y->children) return y;
  } else {
    Link& child = children[(y->prefix & x->bit) != 0];
    child = join(child, y);
  }
  if (children == x->children) return x;
  return std::make_shared<const Node>(Node{x->prefix, x->bit, std::move(children)});
}

}  // namespace coopref::races
