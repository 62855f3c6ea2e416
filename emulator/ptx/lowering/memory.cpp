// Loads, stores, atomics, fences, and the conversions of addresses.
#include "emulator/ptx/lowering/instructions.h"

namespace coopref::ptx {
namespace {

bool may_be_global(Space space) { return space == Space::generic || space == Space::global; }

void note_signal(Line& in, Space space, const Order& order) {
  if (!order.strong || !may_be_global(space)) return;
  in.kernel.has_global_signals = true;
  in.kernel.releases_widely |= order.releases && order.wide;
}

/// What ld, st and atom say of their access.
struct Accessed {
  Accessed(Line& in, Order usual)
      : space(in.take_space()),
        order(in.take_order(usual)),
        count(in.take_vector_length()),
        type(in.type()) {
    in.ignore_cache_hints();
    if (type.bits() < 8 || type.bits() * count > 256) in.lack();
  }

  Space space;
  Order order;
  std::uint32_t count;
  Suffix type;
};

void lower_load(Line& in) {
  const auto [space, order, count, type] = Accessed(in, {});
  const auto targets = in.elements(0, count);
  const std::vector<Value> values = load(in.b, in.address(1, space), type.bits(), count, order);
  for (std::uint32_t i = 0; i < count; ++i) in.write(targets[i], values[i], type.is_signed);
}

void lower_store(Line& in) {
  if (in.take("async")) return store_async(in);
  const auto [space, order, count, type] = Accessed(in, {});
  std::vector<Value> values;
  for (const syntax::Operand& source : in.elements(1, count)) {
    values.push_back(in.read(source, type.bits(), type.width >= 32 ? type.format : std::nullopt));
  }
  note_signal(in, space, order);
  store(in.b, in.address(0, space), values, order);
}

/// Each element of a vector, and each half of a pair, is atomic by itself.
void lower_atomic(Line& in) {
  if (in.take("async")) return store_async(in);
  const auto found = in.take_one(names(Reduction{}));
  if (!found) in.lack();
  const auto reduction = static_cast<Reduction>(*found);
  in.take("noftz");
  const auto [space, order, count, type] = Accessed(in, {.strong = true});
  note_signal(in, space, order);
  const std::size_t first = in.instruction.mnemonic == "atom" ? 1 : 0;
  AddressOperand at = in.address(first, space);
  for (std::uint32_t i = 0; i < count; ++i) {
    const Value operand = in.read(in.elements(first + 1, count)[i], type.bits(),
                                  type.width >= 32 ? type.format : std::nullopt);
    const Value comparator = reduction == Reduction::compare_exchange ? operand : Value();
    const Value given = comparator.width != 0 ? in.read(first + 2, type) : operand;
    std::array<Value, 2> old;
    for (std::uint32_t part = 0; part < type.count; ++part, at.offset += type.width / 8) {
      step::Atomic step{at,
                        {reduction, type.scalar()},
                        std::nullopt,
                        field(given, part * type.width, type.width).scalar(),
                        comparator.scalar(),
                        order};
      if (first == 1) step.result = (old[part] = in.b.temporary(type.width)).halves[0].at;
      in.b.add(step, may_be_global(space));
    }
    if (first == 1)
      in.write(in.elements(0, count)[i], type.count == 1 ? old[0] : joined(old[0], old[1]));
  }
}

void lower_proxy_fence(Line& in) {
  if (in.take("tensormap::generic")) {
    if (!in.take_order().acquires) return in.b.add(step::ProxyFence{Knowledge::fenced_map});
    in.immediate(1);
    return in.b.add(step::AcquireTensorMap{in.address(0, Space::generic)});
  }
  if (in.take("alias")) return;
  if (!in.take("async")) in.lack();
  const Space space = in.take_space();
  if (space != Space::global) in.b.add(step::ProxyFence{Knowledge::fenced_shared});
  if (may_be_global(space)) in.b.add(step::ProxyFence{Knowledge::fenced_global});
}

void lower_fence(Line& in) {
  if (in.take("proxy")) return lower_proxy_fence(in);
  in.ignore({"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const Order order = in.take_order({true, true, true});
  in.kernel.releases_widely |= order.releases && order.wide && !in.instruction.has("mbarrier_init");
  in.b.add(step::Fence{order});
}

void convert_address(Line& in) {
  const bool to_space = in.take("to");
  const Bits start = window_of(in.take_space());
  const std::uint32_t width = in.type().width;
  const Value address = in.read(1, width);
  if (start == 0) return in.write(address);
  in.write(to_space ? resized(address.low(), width)
                    : resized(address.low(), 64) | in.b.constant(start, 64));
}

Value rank_in(const Value& address) { return address.low() >> window::rank_shift; }

void test_space(Line& in) {
  const Space space = in.take_space();
  const Value address = in.read(1, 64), high = address.high();
  if (space == Space::constant) in.lack();
  Value inside = space == Space::global ? less(high, high.like(window::shared >> 32))
                                        : equal(high, window_of(space) >> 32);
  if (space == Space::shared)
    inside = inside & equal(rank_in(address), in.b.special(SpecialRegister::Kind::cluster_ctarank));
  in.write(inside);
}

void map_address(Line& in) {
  in.take_space();
  const Value address = in.read(1, in.type());
  const Value ranks = address.like(Bits{0xFF} << window::rank_shift);
  in.write((address & ~ranks) | resized(in.read(2, 32) << window::rank_shift, address.width));
}

void ignore_prefetch(Line& in) {
  in.take_space();
  in.ignore({"L1", "L2", "tensormap"});
  in.ignore_cache_hints();
  in.operand(0);
}

/// A policy is only a hint, so any will do.
void create_policy(Line& in) {
  in.ignore({"fractional", "range", "cvt", "global", "L2", "b64"});
  in.ignore_cache_hints();
  in.operand(in.count() - 1);
  in.write(in.b.constant(0, 64));
}

}  // namespace

std::vector<Value> load(Builder& b, const AddressOperand& at, std::uint32_t width,
                        std::uint32_t count, const Order& order) {
  step::Load step{at, {}, std::min(width / 8, 4U), order};
  std::vector<Value> values;
  for (std::uint32_t i = 0; i < count; ++i) {
    const Value& value = values.emplace_back(b.temporary(width));
    for (std::uint32_t half = 0; 32 * half < width; ++half)
      step.values.push_back(value.halves[half].at);
  }
  b.add(std::move(step), order.strong && may_be_global(at.space));
  return values;
}

void store(Builder& b, const AddressOperand& at, std::span<const Value> values,
           const Order& order) {
  step::Store step{at, {}, std::min(values.front().width / 8, 4U), order};
  for (const Value& value : values) {
    step.values.push_back(value.low().scalar().first);
    if (value.width > 32) step.values.push_back(value.high().scalar().first);
  }
  b.add(std::move(step), order.strong && may_be_global(at.space));
}

Lowerers memory_instructions() {
  return {
      {"ld", lower_load},
      {"ldu", lower_load},
      {"st", lower_store},
      {"atom", lower_atomic},
      {"red", lower_atomic},
      {"fence", lower_fence},
      {"membar", lower_fence},
      {"cvta", convert_address},
      {"isspacep", test_space},
      {"mapa", map_address},
      {"getctarank",
       [](Line& in) {
         in.take_space();
         in.write(rank_in(in.read(1, in.type())));
       }},
      {"prefetch", ignore_prefetch},
      {"prefetchu", ignore_prefetch},
      {"createpolicy", create_policy},
  };
}

}  // namespace coopref::ptx
