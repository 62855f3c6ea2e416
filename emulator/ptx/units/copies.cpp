#include "emulator/ptx/units/copies.h"

#include "emulator/simt/lane_access.h"

namespace coopref::ptx {
namespace {

Location in_block(Location at, Block& block) {
  at.area.memory = &block.shared;
  at.area.owner = &block;
  return at;
}

/// The bytes that the lanes of a cp.async bring, and where they come from.
struct Fetched {
  static constexpr std::uint32_t longest = 16;

  std::array<std::uint8_t, longest * warp_size> values{};
  struct Suspect {
    std::uint32_t lane, size;
    const Memory* memory;
    std::uint64_t offset;
  };
  std::vector<Suspect> suspects;  // those with undefined bits
};

void fetch(Warp& w, const step::CopyAsync& step, Mask lanes, std::uint32_t size, Fetched& fetched) {
  Rows rows(w, step.from, lanes, {size, step.size, false});
  while (const Row* row = rows.next()) {
    row->read(fetched.values.data(), step.size);
    if (!w.watch) continue;
    watch_row(w, w.watch->event({w.s.index(), row->lanes}, Role::load, Actor::copy), *row);
    for_each_lane(row->memory().undefined_lanes(row->view()), [&](std::uint32_t lane) {
      fetched.suspects.push_back({lane, size, &row->memory(), row->offsets[lane]});
    });
  }
}

}  // namespace

void execute(Warp& w, const step::CopyAsync& step) {
  w.s.workgroup.note_change();
  Fetched fetched;
  for (Mask rest = w.active(), same = 0; rest != 0; rest &= ~same) {
    same = w.registers.agreeing(step.source_size.range(), rest);
    const Bits size = w.defined(step.source_size, simt::first_lane(same), "the size");
    if (size > step.size) {
      w.refuse(simt::first_lane(same),
               fmt::format("takes {} bytes for a copy of {}", size, step.size));
    }
    // Kernels mask a copy with a size of 0, and then its source may be anywhere.
    if (size != 0) fetch(w, step, same, size, fetched);
  }
  Rows rows(w, step.to, w.active(), {step.size, step.size, true});
  while (const Row* row = rows.next()) {
    if (w.watch) {
      watch_row(w, w.watch->event({w.s.index(), row->lanes}, Role::store, Actor::copy), *row,
                fetched.values.data());
    }
    row->write(fetched.values.data());
    for (const auto& [lane, size, memory, offset] : fetched.suspects) {
      if (!simt::has_lane(row->lanes, lane)) continue;
      copy_bytes(w, row->memory(), row->offsets[lane], *memory, offset, size);
    }
  }
}

void execute(Warp& w, const step::CommitGroup& step) {
  if (w.watch) w.watch->causality.commit_group(w.threads(), step.actor);
}

void execute(Warp& w, const step::WaitForGroups& step) {
  if (w.watch) w.watch->causality.wait_for_groups(w.threads(), step.actor, step.pending);
}

BulkCopy::BulkCopy(Warp& w, std::uint32_t lane, const std::optional<Location>& mbarrier)
    : w_(w), lane_(lane) {
  w.s.workgroup.note_change();
  if (mbarrier) use_.emplace(w, simt::lane_bit(lane), *mbarrier, Role::strong_load);
}

Event BulkCopy::event(Role role) const {
  if (use_) return use_->copy_event(role, Proxy::async);
  Event event =
      w_.watch->event(w_.thread(lane_), role, writes(role) ? Actor::bulk_write : Actor::bulk_read);
  event.proxy = Proxy::async;
  return event;
}

void BulkCopy::complete(std::uint64_t bytes) {
  constexpr std::uint64_t bytes_in_a_step = 128;
  w_.s.workgroup.count_steps(static_cast<std::int64_t>(bytes / bytes_in_a_step));
  if (use_) use_->complete_copy(static_cast<std::int64_t>(bytes));
}

void for_receivers(Warp& w, std::uint32_t lane, const step::Completion& completion,
                   const Location& to,
                   const std::function<void(BulkCopy&, const Location&)>& copy) {
  const Location mbarrier = locate_shared(w, lane, *completion.mbarrier, mbarrier_extent);
  if (completion.multicast.width == 0) {
    if (mbarrier.area.owner != to.area.owner) {
      w.refuse(lane, "the mbarrier lies in another block than the destination");
    }
    BulkCopy one(w, lane, mbarrier);
    return copy(one, to);
  }
  const Mask ranks = w.defined(completion.multicast, lane, "the receivers");
  if (ranks >> w.cluster.blocks.size() != 0) {
    w.refuse(lane, fmt::format("the mask {:#x} names blocks beyond the cluster's {}", ranks,
                               w.cluster.blocks.size()));
  }
  simt::for_lanes(ranks, [&](std::uint32_t rank) {
    BulkCopy one(w, lane, in_block(mbarrier, w.cluster.blocks[rank]));
    copy(one, in_block(to, w.cluster.blocks[rank]));
  });
}

void deliver(Warp& w, const std::optional<Update>& reduction, Memory& to, std::uint64_t to_offset,
             const Memory& from, std::uint64_t from_offset, std::uint64_t size) {
  if (!reduction) return copy_bytes(w, to, to_offset, from, from_offset, size);
  if (to.storage() == Storage::buffer) w.s.workgroup.begin_atomic();
  for (std::uint64_t i = 0; i < size; i += reduction->size()) {
    update_element(w, *reduction, to, to_offset + i,
                   simt::read_datum(w.s, from, from_offset + i, reduction->size()));
  }
}

void execute(Warp& w, const step::CopyBulk& step) {
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    const Bits size = w.defined(step.size, lane, "the size");
    if (size % 16 != 0) w.refuse(lane, fmt::format("copies {} bytes, no multiple of 16", size));
    const auto from = locate(w, lane, address_in(w, step.from, lane), {size, 16, false});
    const auto copy = [&](BulkCopy& bulk, const Location& to) {
      if (w.watch && from) {
        watch_run(w, bulk.event(Role::load), *from, size);
        watch_run(w, bulk.event(step.reduction ? Role::strong_store : Role::store), to, size,
                  from->data());
      }
      if (from)
        deliver(w, step.reduction, to.memory(), to.offset, from->memory(), from->offset, size);
      bulk.complete(size);
    };
    if (step.completion.mbarrier) {
      for_receivers(w, lane, step.completion, locate_shared(w, lane, step.to, {size, 16, true}),
                    copy);
    } else if (const auto to = locate(w, lane, address_in(w, step.to, lane), {size, 16, true})) {
      BulkCopy bulk(w, lane, std::nullopt);
      copy(bulk, *to);
    }
  });
}

void execute(Warp& w, const step::StoreAsync& step) {
  const std::uint32_t size = 4 * step.words.size();
  simt::for_lanes(w.active(), [&](std::uint32_t lane) {
    const Location to = locate_shared(w, lane, step.to, {size, size, true});
    MbarrierUse use(w, simt::lane_bit(lane), locate_shared(w, lane, step.mbarrier, mbarrier_extent),
                    Role::strong_load);
    if (w.watch) {
      watch_run(w, use.copy_event(step.reduction ? Role::strong_store : Role::store, Proxy::any),
                to, size);
    }
    if (step.reduction) {
      update_element(w, *step.reduction, to.memory(), to.offset,
                     w.registers.get({step.words.front(), 8 * size}, lane));
    } else {
      for (std::size_t i = 0; i < step.words.size(); ++i) {
        simt::write_datum(w.s, to.memory(), to.offset + 4 * i, 4,
                          w.registers.get({step.words[i], 32}, lane));
      }
    }
    use.complete_copy(size);
  });
}

}  // namespace coopref::ptx
