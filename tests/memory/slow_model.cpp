// Each function is a section of the appendix "Memory Model" of the Vulkan specification. As in
// Khronos's formal model, an update counts both as a read and as a write, and an availability or
// visibility operation stands at the place of its instruction. As the text has it, such an
// operation is ordered like a plain access to the location, whatever else its instruction names.
#include "tests/memory/slow_model.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <stdexcept>

namespace slow_model {
namespace {

using Index = std::size_t;
using Set = std::bitset<192>;
using Relation = std::vector<Set>;

bool share_instance(const Thread& x, const Thread& y, int level) {
  return level == device || (x.workgroup == y.workgroup &&
                             (level == workgroup || (x.subgroup == y.subgroup &&
                                                     (level == subgroup || x.lane == y.lane))));
}

class Model {
 public:
  explicit Model(const std::vector<Operation>& execution) : ops_(execution), count_(ops_.size()) {
    if (count_ > Set().size()) throw std::length_error("too many operations");
    happens_before_ = relation([&](Index a, Index b) { return program_ordered(a, b); });
    const Relation synchronized = synchronizes_with();
    for (const unsigned classes : {1, 2, 3}) {
      const Relation between = inter_thread_happens_before(classes, synchronized);
      for (Index a = 0; a < count_; ++a) happens_before_[a] |= between[a];
      inter_thread_.push_back(between);
    }
  }

  std::vector<DataRace> data_races() const {
    std::vector<DataRace> races;
    for (Index y = 0; y < count_; ++y) {
      for (Index x = 0; x < y; ++x) {
        if ((!ops_[x].writes && !ops_[y].writes) || mutually_ordered(x, y)) continue;
        for (unsigned byte = ops_[x].first_byte; touches(x, x, byte); ++byte) {
          if (!touches(y, x, byte) || location_ordered(x, y, byte) || location_ordered(y, x, byte))
            continue;
          races.push_back({x, y});
          break;
        }
      }
    }
    return races;
  }

 private:
  template <class Holds>
  Relation relation(Holds holds) const {
    Relation pairs(count_);
    for (Index a = 0; a < count_; ++a) {
      for (Index b = 0; b < count_; ++b) pairs[a][b] = holds(a, b);
    }
    return pairs;
  }

  /// Whether `a` accesses this byte of the memory that `of` accesses.
  bool touches(Index a, Index of, unsigned byte) const {
    const Operation &op = ops_[a], &other = ops_[of];
    return op.storage == other.storage && byte - op.first_byte < op.bytes &&
           (op.storage == 1 || op.thread.workgroup == other.thread.workgroup);
  }
  bool is_barrier(Index a) const { return !ops_[a].reads && !ops_[a].writes; }
  bool program_ordered(Index a, Index b) const { return a < b && ops_[a].thread == ops_[b].thread; }
  bool within(Index a, Index b, int level) const {
    return share_instance(ops_[a].thread, ops_[b].thread, level);
  }
  bool in_each_others_scope(Index a, Index b) const {
    return within(a, b, ops_[a].scope) && within(a, b, ops_[b].scope);
  }

  bool mutually_ordered(Index a, Index b) const {
    return a != b && ops_[a].atomic && ops_[b].atomic && touches(b, a, ops_[a].first_byte) &&
           ops_[a].first_byte == ops_[b].first_byte && ops_[a].bytes == ops_[b].bytes &&
           in_each_others_scope(a, b);
  }

  std::optional<Index> read_from(Index read) const {
    for (Index a = read; a-- > 0;) {
      for (unsigned byte = ops_[read].first_byte; touches(read, read, byte); ++byte) {
        if (ops_[a].writes && touches(a, read, byte)) return a;
      }
    }
    return std::nullopt;
  }

  Set release_sequence(Index head) const {
    Set sequence;
    sequence[head] = true;
    for (Index next = head + 1; next < count_; ++next) {
      if (!ops_[next].writes || !mutually_ordered(head, next)) continue;
      if (!ops_[next].reads) break;
      sequence[next] = true;
    }
    return sequence;
  }

  Relation synchronizes_with() const {
    Relation pairs(count_);
    const auto relate = [&](auto releases, auto acquires) {
      for (Index a = 0; a < count_; ++a) {
        if (!ops_[a].release || !releases(a)) continue;
        for (Index b = 0; b < count_; ++b) {
          if (ops_[b].acquire && acquires(b) && in_each_others_scope(a, b)) pairs[a][b] = true;
        }
      }
    };
    for (Index x = 0; x < count_; ++x) {
      for (Index y = 0; y < count_; ++y) {
        if (ops_[x].control_barrier && ops_[x].instruction == ops_[y].instruction) {
          relate([&](Index a) { return is_barrier(a) && (a == x || program_ordered(a, x)); },
                 [&](Index b) { return is_barrier(b) && (b == y || program_ordered(y, b)); });
        }
        if (!ops_[x].writes || !ops_[y].reads || !mutually_ordered(x, y)) continue;
        const auto source = read_from(y);
        if (!source || !release_sequence(x)[*source]) continue;
        const auto fences = [&](Index a) {
          return is_barrier(a) && (ops_[a].semantics & ops_[x].storage) != 0;
        };
        relate([&](Index a) { return a == x || (fences(a) && program_ordered(a, x)); },
               [&](Index b) { return b == y || (fences(b) && program_ordered(y, b)); });
      }
    }
    return pairs;
  }

  Relation inter_thread_happens_before(unsigned classes, const Relation& synchronized) const {
    const auto names = [&](Index a) { return (ops_[a].semantics & classes) == classes; };
    const auto concerns = [&](Index a) { return names(a) || (ops_[a].storage & classes) != 0; };
    Relation pairs = relation([&](Index a, Index b) {
      if (synchronized[a][b] && names(a) && names(b)) return true;
      return program_ordered(a, b) && ((concerns(a) && ops_[b].release && names(b)) ||
                                       (ops_[a].acquire && names(a) && concerns(b)));
    });
    for (Index via = 0; via < count_; ++via) {
      for (Set& row : pairs) {
        if (row[via]) row |= pairs[via];
      }
    }
    return pairs;
  }

  /// Happens-before, where one side is an availability or visibility operation on `access`.
  bool carried_before(Index a, Index b, Index access) const {
    return program_ordered(a, b) || inter_thread_[ops_[access].storage - 1][a][b] ||
           inter_thread_[2][a][b];
  }

  /// Whether `a` has an operation that includes this byte of the memory of `x`, and this domain.
  bool makes_available(Index a, Index x, unsigned byte, int domain) const {
    const Operation& op = ops_[a];
    return op.scope >= domain && ((op.writes && touches(a, x, byte)) ||
                                  (op.make_available && (op.semantics & ops_[x].storage) != 0));
  }

  /// The last operations of the chains that make the write `x` available to a domain.
  std::vector<Index> availability_chains(Index x, unsigned byte, int domain) const {
    std::vector<Index> before, ends;
    std::vector<int> domains;
    for (int narrower = subgroup; narrower < domain; ++narrower) {
      for (const Index end : availability_chains(x, byte, narrower)) {
        before.push_back(end);
        domains.push_back(narrower);
      }
    }
    for (Index a = 0; a < count_; ++a) {
      if (!makes_available(a, x, byte, domain)) continue;
      bool ends_chain = program_ordered(x, a) || (a == x && ops_[x].writes);
      for (Index i = 0; i < before.size(); ++i)
        ends_chain |= carried_before(before[i], a, x) && within(before[i], a, domains[i]);
      if (ends_chain) ends.push_back(a);
    }
    return ends;
  }

  /// The first operations of the chains that make a domain's writes visible to the read `y`.
  std::vector<Index> visibility_chains(Index y, unsigned byte, int domain) const {
    std::vector<Index> after, starts;
    std::vector<int> domains;
    for (int narrower = subgroup; narrower < domain; ++narrower) {
      for (const Index start : visibility_chains(y, byte, narrower)) {
        after.push_back(start);
        domains.push_back(narrower);
      }
    }
    for (Index a = 0; a < count_; ++a) {
      const Operation& op = ops_[a];
      const bool by_instruction = op.reads && touches(a, y, byte);
      // The operation of an atomic's semantics comes after its read.
      const bool by_semantics = op.make_visible && (op.semantics & ops_[y].storage) != 0 && a != y;
      if (op.scope < domain || (!by_instruction && !by_semantics)) continue;
      bool starts_chain = a == y || program_ordered(a, y);
      for (Index i = 0; i < after.size(); ++i)
        starts_chain |= carried_before(a, after[i], y) && within(a, after[i], domains[i]);
      if (starts_chain) starts.push_back(a);
    }
    return starts;
  }

  bool location_ordered(Index x, Index y, unsigned byte) const {
    if (program_ordered(x, y)) return true;
    if (ops_[x].is_private || ops_[y].is_private) return false;
    if (ops_[x].reads && happens_before_[x][y]) return true;
    if (!ops_[x].writes) return false;
    for (int domain = subgroup; domain <= device; ++domain) {
      if (!within(x, y, domain)) continue;
      std::vector<Index> seers;
      if (ops_[y].reads) seers = visibility_chains(y, byte, domain);
      if (ops_[y].writes) seers.push_back(y);
      for (const Index end : availability_chains(x, byte, domain)) {
        if (std::ranges::any_of(seers, [&](Index seer) { return carried_before(end, seer, x); }))
          return true;
      }
    }
    return false;
  }

  const std::vector<Operation>& ops_;
  Index count_;
  Relation happens_before_;
  std::vector<Relation> inter_thread_;  // for the classes 1, 2 and 3
};

}  // namespace

std::vector<DataRace> data_races(const std::vector<Operation>& execution) {
  return Model(execution).data_races();
}

}  // namespace slow_model
