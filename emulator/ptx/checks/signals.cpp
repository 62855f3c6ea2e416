#include "emulator/ptx/checks/signals.h"

namespace coopref::ptx {

void Signals::read(std::uint32_t warp, const Memory& memory, const LaneRow<std::uint64_t>& row,
                   const Order& order) {
  const Offers& offers = offers_[fmt::underlying(memory.storage())];
  if (offers.empty()) return;
  std::array<const Offer*, 32> seen{};
  simt::Mask rest = 0;
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    const auto found = offers.find(memory.location(row.offsets[lane]));
    if (found == offers.end()) return;
    seen[lane] = found->second.get();
    rest |= simt::lane_bit(lane);
  });
  while (rest != 0) {
    const Offer* offer = seen[simt::first_lane(rest)];
    Threads who{warp, 0};
    simt::for_lanes(rest, [&](auto lane) { who.lanes |= simt::Mask{seen[lane] == offer} << lane; });
    rest &= ~who.lanes;
    const auto take = [&](const Knowledge& offered, bool wide) {
      if (order.acquires && (order.wide || !wide)) return causality_.acquire(who, offered);
      causality_.observe(who, offered, wide);
    };
    take(offer->to_all, true);
    if (offer->block == causality_.source(Actor::thread, warp).block) take(offer->to_block, false);
  }
}

void Signals::write(std::uint32_t warp, const Memory& memory, const LaneRow<std::uint64_t>& row,
                    const Order& order, bool updates) {
  const Threads who{warp, static_cast<simt::Mask>(row.lanes)};
  Offer own{.to_block = order.releases ? causality_.release(who) : causality_.relaxed(who, false),
            .block = causality_.source(Actor::thread, warp).block};
  if (order.wide) own.to_all = order.releases ? own.to_block : causality_.relaxed(who, true);
  Offers& offers = offers_[fmt::underlying(memory.storage())];
  if (own.to_block.empty()) {
    if (updates || offers.empty()) return;
    return for_each_lane(row.lanes,
                         [&](auto lane) { offers.erase(memory.location(row.offsets[lane])); });
  }
  std::shared_ptr<const Offer> last_old, last_new;
  for_each_lane(row.lanes, [&](std::uint32_t lane) {
    std::shared_ptr<const Offer>& offer = offers[memory.location(row.offsets[lane])];
    if (!last_new || (offer != last_old && offer != last_new)) {
      Offer joined = own;
      if (offer && updates) joined.to_all |= offer->to_all;
      if (offer && updates && offer->block == own.block) joined.to_block |= offer->to_block;
      last_old = offer;
      last_new = std::make_shared<const Offer>(std::move(joined));
    }
    offer = last_new;
  });
}

void Signals::clear(Storage storage) {
  Offers& offers = offers_[fmt::underlying(storage)];
  if (!offers.empty()) offers = {};
}

}  // namespace coopref::ptx
