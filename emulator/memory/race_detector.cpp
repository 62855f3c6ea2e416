#include "emulator/memory/race_detector.h"

#include "emulator/memory/footprints.h"
#include "emulator/memory/release_sequences.h"

namespace coopref {

using races::History;
using races::RaceList;
using races::Record;

/// What the workgroups share: all that concerns buffers between them.
struct RaceDetector::Dispatch {
  Dispatch(const WorkgroupShape& its_shape, const MemoryUsage& its_usage, std::uint32_t workgroups,
           std::size_t its_room)
      : shape(its_shape), usage(its_usage), room(its_room) {
    if (workgroups <= 1) return;
    if (usage.orders_workgroups()) {
      history.emplace(usage.of(Storage::buffer), Reach::device, room);
    } else {
      footprints.emplace(workgroups);
    }
  }

  const WorkgroupShape shape;
  const MemoryUsage usage;
  const std::size_t room;
  /// With these, each workgroup keeps its own history of buffers.
  std::optional<races::Footprints> footprints;
  std::atomic<bool> has_sequences = false;

  std::mutex mutex;  // for the rest
  std::optional<History> history;
  races::ReleaseSequences sequences{usage.of(Storage::buffer).atomic};
  std::multiset<std::uint32_t> running;  // workgroups
};

class RaceDetector::Workgroup {
 public:
  explicit Workgroup(std::shared_ptr<Dispatch> of)
      : dispatch(std::move(of)),
        ordering(dispatch->shape, dispatch->usage,
                 dispatch->history ? Reach::device : Reach::workgroup),
        histories_{new_history(Storage::buffer), new_history(Storage::shared)} {}

  const std::shared_ptr<Dispatch> dispatch;
  races::Ordering ordering;
  std::uint32_t stores = 0;

  void begin(std::uint32_t workgroup) {
    if (dispatch->usage.of(Storage::buffer).has_atomics) {
      const std::scoped_lock lock(dispatch->mutex);
      auto& running = dispatch->running;
      if (begun_) running.erase(running.find(ordering.workgroup()));
      running.insert(workgroup);
      begun_ = true;
    }
    ordering.begin_workgroup(workgroup);
    settle(all_storages);
    shared_sequences_.clear();
  }

  void settle(Storages settled) {
    for (const Storage storage : {Storage::buffer, Storage::shared}) {
      if ((settled & storage_bit(storage)) != 0) histories_[static_cast<int>(storage)].clear();
    }
  }

  Record record_of(const Memory& memory, const Access& access, bool writes) const {
    const Storage storage = memory.storage();
    Agent agent = access.agent;
    if (agent.lane != Agent::all) agent.lane = 0;
    return {
        {agent, ordering.now(), storage, storage_bit(storage), access.coherence, !writes, writes},
        access.site,
        access.store,
        access.tile};
  }

  template <class Offset>
  Races row(const Memory& memory, const Access& access, const LaneRow<Offset>& row, bool writes,
            const std::uint8_t* values) {
    if (!memory.writable() || row.lanes == 0 || row.size == 0) return {};
    Record record = record_of(memory, access, writes);
    record.act.agent.lane = 0;
    struct {
      const Memory& memory;
      const LaneRow<Offset>& row;
      const std::uint8_t* values;
      std::uint32_t lane;  // the first of the run at hand
    } store{memory, row, values, 0};
    const RaceList::KeepsValue keeps_value = [&store](std::uint64_t offset, std::uint64_t size) {
      const auto byte_of = [&](std::uint32_t lane, std::uint64_t at) {
        return store.values[lane * store.row.size + (at - store.row.offsets[lane])];
      };
      for (std::uint64_t at = offset; at < offset + size; ++at) {
        std::uint8_t held = store.memory.data()[at];
        for_each_lane(store.row.lanes & lanes_below(store.lane), [&](std::uint32_t lane) {
          if (at - store.row.offsets[lane] < store.row.size) held = byte_of(lane, at);
        });
        if (byte_of(store.lane, at) != held) return false;
      }
      return true;
    };
    races_.begin(memory.location(0), values ? &keeps_value : nullptr);
    touch_row(record, memory.location(0), row, store.lane);
    return races_.races();
  }

  Races lines(const Memory& memory, const Access& access, const Lines& lines, bool writes,
              const std::uint8_t* values) {
    if (!memory.writable()) return {};
    struct {
      const Memory& memory;
      const std::uint8_t* values;  // of the line at hand
      std::uint64_t offset;
    } line{memory, values, lines.offset};
    const RaceList::KeepsValue keeps_value = [&line](std::uint64_t offset, std::uint64_t size) {
      return std::memcmp(line.memory.data() + offset, line.values + (offset - line.offset), size) ==
             0;
    };
    races_.begin(memory.location(0), values ? &keeps_value : nullptr);
    const Record record = record_of(memory, access, writes);
    Toucher touch(*this, record);
    if (lines.pitch == lines.size) {
      touch(access.agent.lane, memory.location(lines.offset), lines.size * lines.count);
      return races_.races();
    }
    for (std::uint32_t i = 0; i < lines.count; ++i, line.offset += lines.pitch) {
      if (values) line.values = values + i * lines.size;
      touch(access.agent.lane, memory.location(line.offset), lines.size);
    }
    return races_.races();
  }

  Races atomic(const Memory& memory, const Agent& agent, std::uint32_t site, std::uint64_t offset,
               std::uint32_t size, Atomic kind, const Semantics& semantics) {
    if (!memory.writable()) return {};
    const Storage storage = memory.storage();
    const std::uint64_t location = memory.location(offset);
    Record record =
        record_of(memory, {agent, site, {.reach = semantics.scope}}, kind != Atomic::load);
    record.act.reads = kind != Atomic::store;
    record.act.atomic = true;
    record.act.carriers |= semantics.storages;
    races::Act act = record.act;
    act.agent = agent;

    if (act.reads) {
      with_sequences(storage, false, [&](races::ReleaseSequences& sequences) {
        sequences.read(location, act, semantics, ordering);
      });
    }
    record.act.time = ordering.now();
    races_.begin(memory.location(0));
    Toucher(*this, record)(agent.lane, location, size);
    ordering.finish_atomic(agent, semantics);
    if (act.writes) {
      const bool releases = ordering.has_offer(agent, storage, semantics);
      with_sequences(storage, releases, [&](races::ReleaseSequences& sequences) {
        sequences.write(location, size, act, semantics, ordering);
        if (storage == Storage::buffer) sequences.forget_ended(location, dispatch->running);
      });
    }
    return races_.races();
  }

 private:
  /// Takes the accesses of one record to the history, and to the footprints.
  class Toucher {
   public:
    Toucher(Workgroup& workgroup, const Record& record) : workgroup_(workgroup), record_(record) {
      Dispatch& dispatch = *workgroup.dispatch;
      const bool is_buffer = record.act.storage == Storage::buffer;
      history_ = &workgroup.history_of(record.act.storage);
      if (is_buffer && dispatch.footprints) {
        footprints_ = &*dispatch.footprints;
        const auto [entry, added] = workgroup.slots_.try_emplace(record.site);
        if (added) entry->second = footprints_->slot_of(record.site);
        slot_ = entry->second;
      }
      if (record.act.writes && !record.act.atomic) {
        races::ReleaseSequences& own = workgroup.shared_sequences_;
        if (is_buffer ? dispatch.has_sequences.load() : !own.empty())
          sequences_ = is_buffer ? &dispatch.sequences : &own;
      }
      if (is_buffer && (dispatch.history || sequences_)) lock_ = std::unique_lock(dispatch.mutex);
      number_ = history_->enter(record);
    }

    void operator()(std::uint32_t lane, std::uint64_t location, std::uint64_t size) {
      history_->touch(number_, lane, location, size, workgroup_.ordering, workgroup_.races_);
      if (footprints_) footprints_->touch(record_, slot_, lane, location, size, workgroup_.races_);
      if (sequences_) sequences_->overwrite(location, size);
    }

   private:
    Workgroup& workgroup_;
    const Record& record_;
    History* history_;
    races::Footprints* footprints_ = nullptr;
    races::ReleaseSequences* sequences_ = nullptr;
    std::unique_lock<std::mutex> lock_;
    std::uint32_t number_, slot_ = 0;
  };

  History& history_of(Storage storage) {
    if (storage == Storage::buffer && dispatch->history) return *dispatch->history;
    return histories_[static_cast<int>(storage)];
  }

  History new_history(Storage storage) const {
    const Reach scope = dispatch->shape.subgroups() > 1 ? Reach::workgroup : Reach::subgroup;
    return {dispatch->usage.of(storage), scope, dispatch->room};
  }

  /// Neighbouring lanes with neighbouring addresses make one access. `first` follows its first
  /// lane.
  template <class Offset>
  void touch_row(Record record, std::uint64_t base, const LaneRow<Offset>& row,
                 std::uint32_t& first) {
    first = lowest_lane(row.lanes);
    Offset differences = 0, all_bits = 0;
    for_each_lane(row.lanes, [&](std::uint32_t lane) {
      differences |= row.offsets[lane] ^ row.offsets[first];
      all_bits |= row.offsets[lane];
    });
    // A load by all lanes is like a matrix's, except in what it makes visible to each of them.
    if (differences == 0 && !record.act.writes && row.lanes != only_lane(first) &&
        row.lanes == dispatch->shape.lanes_of(record.act.agent.subgroup) &&
        !history_of(record.act.storage).weak()) {
      record.act.agent.lane = Agent::all;
      return Toucher(*this, record)(Agent::all, base + row.offsets[first], row.size);
    }
    const bool striped = std::has_single_bit(row.size) && ((base | all_bits) & (row.size - 1)) == 0;
    if (striped) record.stripe = std::countr_zero(row.size);
    Toucher touch(*this, record);
    std::uint32_t count = 0;
    for_each_lane(row.lanes, [&](std::uint32_t lane) {
      const std::uint64_t size = std::uint64_t{count} * row.size;
      if (count != 0 &&
          !(striped && lane == first + count && row.offsets[lane] == row.offsets[first] + size)) {
        touch(first, base + row.offsets[first], size);
        first = lane;
        count = 0;
      }
      ++count;
    });
    touch(first, base + row.offsets[first], std::uint64_t{count} * row.size);
  }

  /// Does nothing while no release has been made, unless one is about to be.
  template <class Use>
  void with_sequences(Storage storage, bool releases, Use use) {
    if (storage == Storage::shared) return use(shared_sequences_);
    if (!releases && !dispatch->has_sequences) return;
    const std::scoped_lock lock(dispatch->mutex);
    dispatch->has_sequences = true;
    use(dispatch->sequences);
  }

  std::array<History, 2> histories_;  // by Storage
  races::ReleaseSequences shared_sequences_{dispatch->usage.of(Storage::shared).atomic};
  std::unordered_map<std::uint32_t, std::uint32_t> slots_;  // by site
  RaceList races_;
  bool begun_ = false;
};

RaceDetector::RaceDetector(const WorkgroupShape& shape, const MemoryUsage& usage,
                           std::uint32_t workgroups, std::size_t room)
    : RaceDetector(std::make_shared<Dispatch>(shape, usage, workgroups, room)) {}

RaceDetector::RaceDetector(std::shared_ptr<Dispatch> dispatch)
    : workgroup_(std::make_unique<Workgroup>(std::move(dispatch))) {
  workgroup_->begin(0);
}

RaceDetector RaceDetector::sibling() const { return RaceDetector(workgroup_->dispatch); }
RaceDetector::RaceDetector(RaceDetector&&) noexcept = default;
RaceDetector& RaceDetector::operator=(RaceDetector&&) noexcept = default;
RaceDetector::~RaceDetector() = default;

void RaceDetector::begin_workgroup(std::uint32_t workgroup) { workgroup_->begin(workgroup); }

template <class Offset>
Races RaceDetector::read(const Memory& memory, const Access& access, const LaneRow<Offset>& row) {
  return workgroup_->row(memory, access, row, false, nullptr);
}
template Races RaceDetector::read(const Memory&, const Access&, const LaneRow<std::uint32_t>&);
template Races RaceDetector::read(const Memory&, const Access&, const LaneRow<std::uint64_t>&);

template <class Offset>
Races RaceDetector::write(const Memory& memory, const Access& access, const LaneRow<Offset>& row,
                          const std::uint8_t* values) {
  return workgroup_->row(memory, access, row, true, values);
}
template Races RaceDetector::write(const Memory&, const Access&, const LaneRow<std::uint32_t>&,
                                   const std::uint8_t*);
template Races RaceDetector::write(const Memory&, const Access&, const LaneRow<std::uint64_t>&,
                                   const std::uint8_t*);

Races RaceDetector::read(const Memory& memory, const Access& access, const Lines& lines) {
  return workgroup_->lines(memory, access, lines, false, nullptr);
}

Races RaceDetector::write(const Memory& memory, const Access& access, const Lines& lines,
                          const std::uint8_t* values) {
  return workgroup_->lines(memory, access, lines, true, values);
}

std::uint32_t RaceDetector::new_store() {
  return workgroup_->stores = std::max(1U, workgroup_->stores + 1);
}

Races RaceDetector::atomic(const Memory& memory, const Agent& agent, std::uint32_t site,
                           std::uint64_t offset, std::uint32_t size, Atomic kind,
                           const Semantics& semantics) {
  return workgroup_->atomic(memory, agent, site, offset, size, kind, semantics);
}

void RaceDetector::memory_barrier(std::uint32_t subgroup, LaneSet lanes,
                                  const Semantics& semantics) {
  workgroup_->ordering.memory_barrier(subgroup, lanes, semantics);
}

void RaceDetector::control_barrier(std::uint32_t subgroup, LaneSet lanes,
                                   const Semantics& semantics) {
  workgroup_->settle(workgroup_->ordering.control_barrier(subgroup, lanes, semantics));
}

void RaceDetector::control_barrier(const Semantics& semantics) {
  control_barrier(Agent::all, ~LaneSet{0}, semantics);
}

}  // namespace coopref
