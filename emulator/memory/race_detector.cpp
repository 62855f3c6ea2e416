#include "emulator/memory/race_detector.h"

#include "emulator/memory/deferred_loads.h"
#include "emulator/memory/footprints.h"
#include "emulator/memory/release_sequences.h"
#include "emulator/memory/touched.h"

namespace coopref {

using races::History;
using races::RaceList;
using races::Record;

namespace {

template <class Offset>
bool is_empty(const LaneRow<Offset>& row) {
  return row.lanes == 0 || row.size == 0;
}
bool is_empty(const Lines& lines) { return lines.count == 0 || lines.size == 0; }

/// The lanes of a row store one after another.
template <class Offset>
bool keeps_value(const Memory& memory, const LaneRow<Offset>& row, const std::uint8_t* values,
                 std::uint32_t lane, std::uint64_t offset, std::uint64_t size) {
  const auto byte_of = [&](std::uint32_t of, std::uint64_t at) {
    return values[of * row.size + (at - row.offsets[of])];
  };
  for (std::uint64_t at = offset; at < offset + size; ++at) {
    std::uint8_t held = memory.data()[at];
    for (LaneSet before = row.lanes & lanes_below(lane); before != 0;) {
      const std::uint32_t other = races::highest_lane(before);
      const bool covers = at - row.offsets[other] < row.size;
      if (covers) held = byte_of(other, at);
      before = covers ? 0 : before ^ only_lane(other);
    }
    if (byte_of(lane, at) != held) return false;
  }
  return true;
}

bool keeps_value(const Memory& memory, const Lines& lines, const std::uint8_t* values,
                 std::uint32_t, std::uint64_t offset, std::uint64_t size) {
  for (std::uint64_t at = offset; at < offset + size; ++at) {
    const std::uint64_t from_start = at - lines.offset, last = lines.count - 1;
    const std::uint64_t line = lines.pitch == 0 ? last : std::min(last, from_start / lines.pitch);
    if (values[line * lines.size + from_start - line * lines.pitch] != memory.data()[at])
      return false;
  }
  return true;
}

}  // namespace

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
    drop_history(all_storages);
    shared_sequences_.clear();
  }

  void drop_history(Storages fully_ordered) {
    for (const Storage storage : {Storage::buffer, Storage::shared}) {
      if ((fully_ordered & storage_bit(storage)) != 0)
        histories_[static_cast<int>(storage)].clear();
    }
    if ((fully_ordered & storage_bit(Storage::shared)) != 0) deferred_.clear();
  }

  /// `bytes` is a row or lines.
  template <class Place>
  Races load(const Memory& memory, const Access& access, const Place& bytes) {
    log(memory, Touch::read, bytes);
    if (!memory.writable() || is_empty(bytes)) return {};
    const Record record = record_of(memory, access, false);
    if (memory.storage() == Storage::shared && history_of(Storage::shared).only_read()) {
      if (deferred_.full()) catch_up();
      deferred_.add(record, memory.location(0), bytes);
      return {};
    }
    races_.begin(memory.location(0));
    touch(record, memory.location(0), bytes);
    return races_.races();
  }

  template <class Place>
  Races store(const Memory& memory, const Access& access, const Place& bytes,
              const std::uint8_t* values) {
    log(memory, Touch::write, bytes);
    if (!memory.writable() || is_empty(bytes)) return {};
    if (memory.storage() == Storage::shared) catch_up();
    const auto keeps = [&](std::uint32_t lane, std::uint64_t offset, std::uint64_t size) {
      return keeps_value(memory, bytes, values, lane, offset, size);
    };
    const RaceList::KeepsValue asked = std::ref(keeps);
    races_.begin(memory.location(0), values ? &asked : nullptr);
    touch(record_of(memory, access, true), memory.location(0), bytes);
    with_sequences(memory.storage(), false, [&](races::ReleaseSequences& sequences) {
      for (const races::Run& run : runs_.all) sequences.overwrite(run.location, run.size);
    });
    return races_.races();
  }

  Races atomic(const Memory& memory, const Agent& agent, std::uint32_t site, std::uint64_t offset,
               std::uint32_t size, Atomic kind, const Semantics& semantics) {
    log(memory, kind == Atomic::load ? Touch::read : Touch::atomic, Lines{offset, size});
    if (!memory.writable()) return {};
    const Storage storage = memory.storage();
    const std::uint64_t location = memory.location(offset);
    Record record =
        record_of(memory, {agent, site, {.reach = semantics.scope}}, kind != Atomic::load);
    record.act.reads = kind != Atomic::store;
    record.act.atomic = true;
    record.act.carriers |= semantics.storages;
    const races::OrderedAccess act = record.act;
    if (storage == Storage::shared) catch_up();

    if (act.reads) {
      with_sequences(storage, false, [&](races::ReleaseSequences& sequences) {
        sequences.read(location, act, semantics, ordering);
      });
    }
    record.act.time = ordering.now();
    races_.begin(memory.location(0));
    touch(record, memory.location(0), Lines{offset, size});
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
  template <class Place>
  void log(const Memory& memory, Touch touch, const Place& bytes) {
    if (memory.touched) log_.add(*memory.touched, memory.size(), touch, bytes);
  }

  Record record_of(const Memory& memory, const Access& access, bool writes) const {
    const Storage storage = memory.storage();
    const races::OrderedAccess act{access.agent,     ordering.now(), storage, storage_bit(storage),
                                   access.coherence, !writes,        writes};
    return {act, access.site, access.store, access.tile};
  }

  History& history_of(Storage storage) {
    if (storage == Storage::buffer && dispatch->history) return *dispatch->history;
    return histories_[static_cast<int>(storage)];
  }

  History new_history(Storage storage) const {
    const Reach scope = dispatch->shape.subgroups() > 1 ? Reach::workgroup : Reach::subgroup;
    return {dispatch->usage.of(storage), scope, dispatch->room};
  }

  template <class Offset>
  void touch(Record record, std::uint64_t base, const LaneRow<Offset>& row) {
    Agent& agent = record.act.agent;
    runs_.assign(base, row);
    agent.lane = 0;
    // A load by all lanes is like a matrix's, except in what it makes visible to each of them.
    if (!record.act.writes && runs_.coincide() && runs_.all[0].size == row.size &&
        row.lanes == dispatch->shape.lanes_of(agent.subgroup) &&
        !history_of(record.act.storage).weak()) {
      agent.lane = Agent::all;
      runs_.assign(base, {row.offsets[0], row.size}, Agent::all);
    }
    record.stripe = runs_.stripe;
    touch_runs(record);
  }

  void touch(Record record, std::uint64_t base, const Lines& lines) {
    std::uint32_t& lane = record.act.agent.lane;
    runs_.assign(base, lines, lane);
    if (lane != Agent::all) lane = 0;
    touch_runs(record);
  }

  void touch_runs(const Record& record) {
    const bool is_buffer = record.act.storage == Storage::buffer;
    std::unique_lock lock(dispatch->mutex, std::defer_lock);
    if (is_buffer && dispatch->history) lock.lock();
    history_of(record.act.storage).touch(record, runs_, ordering, races_);
    if (is_buffer && footprints_) footprints_->touch(record, runs_, races_);
  }

  void catch_up() {
    deferred_.replay([&](const Record& record, std::uint64_t base, const auto& bytes) {
      touch(record, base, bytes);
    });
  }

  /// Does nothing while no release has been made, unless one is about to be.
  template <class Use>
  void with_sequences(Storage storage, bool releases, Use use) {
    if (storage == Storage::shared) {
      if (releases || !shared_sequences_.empty()) use(shared_sequences_);
      return;
    }
    if (!releases && !dispatch->has_sequences) return;
    const std::scoped_lock lock(dispatch->mutex);
    dispatch->has_sequences = true;
    use(dispatch->sequences);
  }

  std::array<History, 2> histories_;  // by Storage
  races::ReleaseSequences shared_sequences_{dispatch->usage.of(Storage::shared).atomic};
  std::optional<races::Footprints> footprints_ = dispatch->footprints;
  races::DeferredLoads deferred_;  // of shared memory
  races::Runs runs_;
  RaceList races_;
  TouchLog log_;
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
  return workgroup_->load(memory, access, row);
}
template Races RaceDetector::read(const Memory&, const Access&, const LaneRow<std::uint32_t>&);
template Races RaceDetector::read(const Memory&, const Access&, const LaneRow<std::uint64_t>&);

template <class Offset>
Races RaceDetector::write(const Memory& memory, const Access& access, const LaneRow<Offset>& row,
                          const std::uint8_t* values) {
  return workgroup_->store(memory, access, row, values);
}
template Races RaceDetector::write(const Memory&, const Access&, const LaneRow<std::uint32_t>&,
                                   const std::uint8_t*);
template Races RaceDetector::write(const Memory&, const Access&, const LaneRow<std::uint64_t>&,
                                   const std::uint8_t*);

Races RaceDetector::read(const Memory& memory, const Access& access, const Lines& lines) {
  return workgroup_->load(memory, access, lines);
}

Races RaceDetector::write(const Memory& memory, const Access& access, const Lines& lines,
                          const std::uint8_t* values) {
  return workgroup_->store(memory, access, lines, values);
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
  workgroup_->drop_history(workgroup_->ordering.control_barrier(subgroup, lanes, semantics));
}

void RaceDetector::control_barrier(const Semantics& semantics) {
  control_barrier(Agent::all, ~LaneSet{0}, semantics);
}

}  // namespace coopref
