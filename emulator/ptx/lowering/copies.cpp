// The asynchronous copies, and tensor maps (ISA 9.7.9.25 to 9.7.9.28).
#include "emulator/ptx/lowering/instructions.h"
#include "emulator/ptx/tensor_map.h"

namespace coopref::ptx {
namespace {

constexpr std::string_view by_mbarrier = "mbarrier::complete_tx::bytes";

std::optional<Reduction> take_reduction(Line& in) {
  const auto found = in.take_one(names(Reduction{}));
  return found ? std::optional(static_cast<Reduction>(*found)) : std::nullopt;
}

std::optional<Update> take_update(Line& in) {
  const auto reduction = take_reduction(in);
  if (!reduction) return std::nullopt;
  in.take("noftz");
  const Suffix type = in.type();
  if (type.width < 16) in.lack();
  return Update(*reduction, type.scalar());
}

void copy_async(Line& in) {
  const Space to = in.take_space(), from = in.take_space();
  const Value size = in.b.constant(in.immediate(2), 32);
  if (size.known() != 4 && size.known() != 8 && size.known() != 16)
    in.fail("it copies 4, 8 or 16 bytes");
  if (to != Space::shared || from != Space::global) in.fail("it copies from .global to .shared");
  Value taken = size;
  if (in.count() > 3) {
    const syntax::Operand& last = in.operand(3);
    const bool ignores =
        last.kind == syntax::Operand::Kind::reg && in.routine.registers[last.index].width == 1;
    taken = ignores ? select(in.read(3, 1), size.like(0), size) : in.read(3, 32);
  }
  in.b.add(step::CopyAsync{in.address(0, to), in.address(1, from),
                           static_cast<std::uint32_t>(*size.known()), taken.scalar()});
}

/// Its operands start at `index`.
step::Completion take_completion(Line& in, Space to, std::size_t index) {
  step::Completion completion;
  if (to == Space::global) {
    in.take("bulk_group");
    return completion;
  }
  if (!in.take(by_mbarrier)) in.lack();
  completion.mbarrier = in.address(index, Space::cluster);
  if (in.take("multicast::cluster")) completion.multicast = in.read(index + 1, 16).scalar();
  return completion;
}

void copy_tensor(Line& in, Space to, Space from) {
  const auto rank = in.take_one("1d", "2d", "3d", "4d", "5d");
  in.take("tile");
  if (!rank || (to == Space::global) == (from == Space::global)) in.lack();
  const std::size_t map = to == Space::global ? 0 : 1;
  step::CopyTensor step{.box = in.address(1 - map, Space::cluster),
                        .map = in.address(map, Space::generic),
                        .completion = take_completion(in, to, 2),
                        .reduction = map == 0 ? take_reduction(in) : std::nullopt};
  const auto& parts = in.operand(map).parts;
  const auto coordinates = parts.back().kind == syntax::Operand::Kind::vector
                               ? std::span(parts.back().parts)
                               : std::span(parts).subspan(1);
  if (coordinates.size() != *rank + 1) in.fail("its coordinates do not fit its rank");
  for (const syntax::Operand& coordinate : coordinates)
    step.coordinates.push_back(in.read(coordinate, 32).scalar().first);
  const bool is_atomic = step.reduction.has_value();
  in.b.add(std::move(step), is_atomic);
}

void copy_bulk(Line& in) {
  if (in.take("commit_group")) return in.b.add(step::CommitGroup{Actor::bulk_read});
  if (in.take("wait_group")) {
    return in.b.add(step::WaitForGroups{in.take("read") ? Actor::bulk_read : Actor::bulk_write,
                                        static_cast<std::uint32_t>(in.immediate(0))});
  }
  const Space to = in.take_space(), from = in.take_space();
  if (in.take("prefetch")) {
    in.ignore({"tensor", "1d", "2d", "3d", "4d", "5d", "L2", "tile"});
    in.operand(in.count() - 1);
    return;
  }
  in.take("reduce");
  if (in.take("tensor")) return copy_tensor(in, to, from);
  const step::CopyBulk step{in.address(0, to), in.address(1, from), in.read(2, 32).scalar(),
                            take_completion(in, to, 3), take_update(in)};
  in.b.add(step, step.reduction.has_value());
}

void lower_copy(Line& in) {
  if (!in.take("async")) in.lack();
  in.ignore_cache_hints();
  if (in.take("bulk")) return copy_bulk(in);
  if (in.take("mbarrier") && in.take("arrive")) {
    in.take("b64");
    return in.b.add(step::MbarrierAwaitCopies{in.address(0, in.take_space()), in.take("noinc")});
  }
  const auto kind = in.take_one("commit_group", "wait_group", "wait_all");
  if (!kind) return copy_async(in);
  if (kind != 1) in.b.add(step::CommitGroup{Actor::copy});
  if (kind != 0)
    in.b.add(step::WaitForGroups{Actor::copy,
                                 kind == 1 ? static_cast<std::uint32_t>(in.immediate(0)) : 0});
}

/// A store to one field of a TensorMap.
void replace_field(Line& in) {
  struct Field {
    std::string_view name;
    std::uint32_t offset, size, count = 1;
  };
  static constexpr Field fields[] = {
      {"global_address", offsetof(TensorMap, address), 8},
      {"rank", offsetof(TensorMap, rank), 1},
      {"box_dim", offsetof(TensorMap, box), 4, 5},
      {"global_dim", offsetof(TensorMap, extents), 8, 5},
      {"global_stride", offsetof(TensorMap, strides), 8, 4},
      {"element_stride", offsetof(TensorMap, element_strides), 1, 5},
      {"elemtype", offsetof(TensorMap, element), 1},
      {"interleave_layout", offsetof(TensorMap, interleave), 1},
      {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
      {"fill_mode", offsetof(TensorMap, fill), 1},
  };
  in.ignore({"tile", "b1024"});
  const Field* found =
      std::ranges::find_if(fields, [&](const Field& each) { return in.take(each.name); });
  if (found == std::end(fields)) in.lack();
  AddressOperand at = in.address(0, in.take_space());
  const Bits ordinal = found->count > 1 ? in.immediate(1) : 0;
  if (ordinal >= TensorMap::max_rank) in.fail("a tensor has at most 5 dimensions");
  Value value = in.read(found->count > 1 ? 2 : 1, in.type());
  if (ordinal >= found->count) return;
  if (found->name == "rank") value = value + 1;
  // Here f32.ftz is 8, and comes before f64 and bf16.
  if (found->name == "elemtype") {
    value = select(equal(value, 8), value.like(10),
                   select(equal(value, 9) | equal(value, 10), value + ~Bits{0}, value));
  }
  at.offset += found->offset + ordinal * found->size;
  store(in.b, at, std::array{resized(value, 8 * found->size)});
}

void lower_tensor_map(Line& in) {
  if (in.take("replace")) return replace_field(in);
  if (!in.take("cp_fenceproxy")) in.lack();
  in.ignore({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
  in.take_order();
  if (in.immediate(2) != sizeof(TensorMap)) in.fail("a tensor map has 128 bytes");
  in.b.add(step::CopyTensorMap{in.address(0, Space::global), in.address(1, Space::shared)});
  in.b.add(step::ProxyFence{Knowledge::fenced_map});
}

}  // namespace

void store_async(Line& in) {
  const Space space = in.take_space();
  in.take_order();
  if (!in.take(by_mbarrier)) in.lack();
  step::StoreAsync step{in.address(0, space), in.address(2, space), {}, take_update(in)};
  const std::uint32_t count = step.reduction ? 1 : in.take_vector_length();
  const std::uint32_t width = step.reduction ? 8 * step.reduction->size() : in.type().bits();
  if (width < 32) in.lack();
  for (const syntax::Operand& source : in.elements(1, count)) {
    const simt::Range words = in.read(source, width).scalar().range();
    for (Register word = words.first; word < words.end(); ++word) step.words.push_back(word);
  }
  in.b.add(std::move(step));
}

Lowerers copy_instructions() { return {{"cp", lower_copy}, {"tensormap", lower_tensor_map}}; }

}  // namespace coopref::ptx
