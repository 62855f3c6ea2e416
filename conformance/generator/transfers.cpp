#include "conformance/generator/transfers.h"

#include "conformance/generator/functions.h"
#include "emulator/matrix/fragment.h"

namespace coopref::generator {
namespace {

constexpr std::uint32_t tensor_alignment = 16;
constexpr std::uint32_t max_entry_size = 32;
constexpr std::uint32_t max_padding = 2;  // entries or alignment units, after each line
constexpr std::size_t max_staged_size = 65536;

std::size_t most_bytes(std::uint32_t lines, std::uint32_t line_size) {
  return std::size_t{lines} * (line_size + (max_padding + 1) * max_entry_size);
}

/// Whether a load in this layout stays within what a store in that one wrote.
bool covers(const MatrixType& stored, MemoryLayout as, const MatrixType& loaded, MemoryLayout in) {
  const auto line_count = [](const MatrixType& type, MemoryLayout layout) {
    return layout == MemoryLayout::row_major ? type.rows : type.columns;
  };
  return line_count(loaded, in) <= line_count(stored, as) &&
         line_size(loaded, in) <= line_size(stored, as);
}

std::vector<std::pair<MemoryLayout, MemoryLayout>> covering_layouts(const MatrixType& stored,
                                                                    const MatrixType& loaded) {
  std::vector<std::pair<MemoryLayout, MemoryLayout>> pairs;
  for (const MemoryLayout as : all_of<MemoryLayout>()) {
    for (const MemoryLayout in : all_of<MemoryLayout>()) {
      if (covers(stored, as, loaded, in)) pairs.emplace_back(as, in);
    }
  }
  return pairs;
}

}  // namespace

Transfers::Lines Transfers::lines(const MatrixType& type, MemoryLayout layout) const {
  const std::uint32_t size = line_size(type, layout);
  return {layout, type.size() * size_of(type.component) / size, size, std::min(16U, size)};
}

std::uint32_t Transfers::some_pitch(ArrayId array, const Lines& lines) {
  const std::uint32_t unit = std::max(lines.alignment, draft_.program()[array].entry_size());
  const std::uint32_t padding =
      draft_.choices.percent(55) ? 0 : draft_.choices.between(1, max_padding);
  return ((lines.size + unit - 1) / unit + padding) * unit;
}

Expr Transfers::stride(ArrayId array, std::uint32_t pitch) {
  return draft_.number(pitch / draft_.program()[array].entry_size());
}

void Transfers::load(MatrixId result, const Domain& domain) {
  Choices& choices = draft_.choices;
  const MatrixType type = draft_.program()[result];
  const Lines read = lines(type, some_layout());
  const ArrayId array = arrays_.choose(Role::input, type.component,
                                       executions(type.scope) * most_bytes(read.count, read.size));
  std::uint32_t pitch = some_pitch(array, read);
  if (choices.percent(10)) {
    // Lines may overlap, or all be the same one.
    const std::uint32_t unit = std::max(read.alignment, draft_.program()[array].entry_size());
    pitch = choices.percent(50) ? 0 : unit * choices.below(pitch / unit);
  }
  const Region region = arrays_.reserve(array, (read.count - 1) * pitch + read.size, read.alignment,
                                        arrays_.slot_indices(array, type.scope, Role::input));
  std::vector<std::size_t> starts;
  for (std::size_t slot = 0; slot < region.slots(); ++slot) {
    for (std::uint32_t line = 0; line < read.count; ++line) {
      starts.push_back(region.start + slot * region.slot_size + line * pitch);
    }
  }
  draft_.fill({array, type.component, domain, std::move(starts), read.size});
  draft_.emit(op::Load{result, array, arrays_.element(region), stride(array, pitch), read.layout});
}

void Transfers::store(MatrixId source) {
  const MatrixType type = draft_.program()[source];
  const Lines written = lines(type, some_layout());
  const ArrayId array =
      arrays_.choose(Role::output, type.component,
                     executions(type.scope) * most_bytes(written.count, written.size));
  const std::uint32_t pitch = some_pitch(array, written);
  const Region region = arrays_.reserve(array, written.count * pitch, written.alignment,
                                        arrays_.slot_indices(array, type.scope, Role::output));
  draft_.emit(
      op::Store{source, array, arrays_.element(region), stride(array, pitch), written.layout});
}

void Transfers::load_tensor(MatrixId result, const Domain& domain,
                            const std::function<void()>& initialize, Decoding decoding) {
  Choices& choices = draft_.choices;
  const MatrixType type = draft_.program()[result];
  const bool decoded =
      decoding == Decoding::nibbles || (draft_.offers(Feature::block_loads) && choices.percent(25));
  const TensorPlan plan = emit_tensor(draft_, {type, Direction::load, domain, decoded});
  if (plan.clipped) initialize();

  op::LoadTensor load{.result = result, .layout = plan.layout, .view = plan.view};
  Record record{type.component};
  Domain scalars = domain;
  if (decoded) {
    const DecodeFunction decoder = (decoding == Decoding::nibbles ? nibble_decoder : some_decoder)(
        draft_, type.component, domain, draft_.program()[plan.layout].rank);
    load.decoder = decoder.id;
    record = decoder.record;
    scalars = decoder.scalars;
    const std::uint32_t width =
        std::min(choices.one_of({2U, 4U, 8U}), draft_.listed.max_decode_width > 4 ? 8U : 4U);
    if (draft_.offers(Feature::decode_vector) && plan.innermost_block_size % width == 0)
      load.vector_width = width;
  }
  const std::size_t size = plan.blocks * record.size();
  load.array = arrays_.choose(Role::input, type.component, size, !decoded);
  const Region region = arrays_.reserve(load.array, size, tensor_alignment, {});
  draft_.fill({load.array, record.scalar, scalars, {region.start}, size});
  load.element = arrays_.element(region);
  draft_.emit(std::move(load));
}

void Transfers::store_tensor(MatrixId source) {
  const MatrixType type = draft_.program()[source];
  const TensorPlan plan = emit_tensor(draft_, {type, Direction::store});
  const std::size_t size = plan.blocks * size_of(type.component);
  const ArrayId array = arrays_.choose(Role::output, type.component,
                                       executions(type.scope) * (size + max_entry_size));
  const Region region = arrays_.reserve(array, size, tensor_alignment,
                                        arrays_.slot_indices(array, type.scope, Role::output));
  draft_.emit(op::StoreTensor{source, array, arrays_.element(region), plan.layout, plan.view});
}

std::optional<MatrixType> Transfers::stageable(const MatrixType& type, const Domain& domain) {
  MatrixType stored = type;
  for (int attempt = 0; attempt < 6; ++attempt) {
    const Scope scope = draft_.choices.percent(70) ? type.scope : draft_.some_scope();
    const MatrixType other = draft_.some_type(scope, draft_.choices.one_of(all_of<Use>()));
    // The bits of a computed float are not all promised, so only integers are read as another type.
    const bool readable = other.component == type.component ||
                          (domain.kind == Domain::Kind::any && !is_float(other.component));
    if (readable && !covering_layouts(other, type).empty()) stored = other;
  }
  const bool small =
      executions(stored.scope) * stored.size() * size_of(stored.component) <= max_staged_size;
  return small ? std::optional(stored) : std::nullopt;
}

void Transfers::stage(MatrixId result, MatrixId source) {
  Choices& choices = draft_.choices;
  const MatrixType stored = draft_.program()[source], loaded = draft_.program()[result];
  const auto [as, in] = choices.one_of(covering_layouts(stored, loaded));
  const Lines written = lines(stored, as);
  const ArrayId array =
      arrays_.choose(Role::scratch, stored.component,
                     executions(stored.scope) * most_bytes(written.count, written.size));
  const std::uint32_t pitch = some_pitch(array, written);
  Region region = arrays_.reserve(array, written.count * pitch, written.alignment,
                                  arrays_.slot_indices(array, stored.scope, Role::scratch));
  draft_.emit(op::Store{source, array, arrays_.element(region), stride(array, pitch), as});

  const bool alone = stored.scope == Scope::subgroup && loaded.scope == Scope::subgroup &&
                     (draft_.divergent() || choices.percent(50));
  op::Barrier barrier{alone ? Scope::subgroup : Scope::workgroup,
                      {draft_.program()[array].storage}};
  if (choices.percent(25)) barrier.storage = {Storage::buffer, Storage::shared};
  draft_.emit(std::move(barrier));

  // After a workgroup barrier, what another subgroup stored can be read.
  for (auto& [value, count] : region.indices) {
    if (alone || value.kind != Expr::Kind::subgroup_id) continue;
    const Expr other = draft_.number(choices.below(count));
    value = loaded.scope == Scope::workgroup
                ? other
                : expr::binary(Operator::remainder, expr::binary(Operator::add, value, other),
                               expr::u32(count));
  }
  draft_.emit(op::Load{result, array, arrays_.element(region), stride(array, pitch), in});
}

Transfers::Slots Transfers::reserve_slots(const MatrixType& type, std::uint32_t count) {
  const Lines each = lines(type, some_layout());
  const ArrayId array =
      arrays_.choose(Role::scratch, type.component,
                     count * executions(type.scope) * most_bytes(each.count, each.size));
  const std::uint32_t pitch = some_pitch(array, each);
  std::vector<Index> indices = arrays_.slot_indices(array, type.scope, Role::scratch);
  indices.push_back({{}, count});
  return {arrays_.reserve(array, each.count * pitch, each.alignment, std::move(indices)),
          each.layout, pitch};
}

void Transfers::store_slot(MatrixId source, Slots slots, Expr which) {
  auto& [region, layout, pitch] = slots;
  region.indices.back().value = std::move(which);
  draft_.emit(op::Store{source, region.array, arrays_.element(region), stride(region.array, pitch),
                        layout});
}

void Transfers::load_slot(MatrixId result, Slots slots, Expr which) {
  auto& [region, layout, pitch] = slots;
  region.indices.back().value = std::move(which);
  draft_.emit(
      op::Load{result, region.array, arrays_.element(region), stride(region.array, pitch), layout});
}

std::optional<std::uint32_t> Transfers::known_length(const MatrixType& type) const {
  if (!draft_.profile) return std::nullopt;
  const LaneLayout layout =
      lane_layout(*draft_.profile, type, draft_.launch().invocations(type.scope));
  if (!draft_.may_depend_on(layout.evidence) || layout.has_copies(type)) return std::nullopt;
  return layout.length;
}

void Transfers::each_component(MatrixId matrix, Role role, const Domain& domain) {
  const MatrixType type = draft_.program()[matrix];
  const std::uint32_t length = *known_length(type), size = size_of(type.component);
  const CounterId counter = draft_.new_counter();
  const Expr component = expr::leaf(Expr::Kind::counter, counter.index);
  const Expr invocation = expr::leaf(Expr::Kind::invocation_id);
  std::vector<Index> indices = {{component, length},
                                {invocation, draft_.launch().workgroup_size()}};
  if (role == Role::output)
    std::ranges::copy(draft_.indices(Scope::workgroup), std::back_inserter(indices));
  const Region region = arrays_.reserve(arrays_.plain_buffer(type.component), size, size, indices);
  const Expr at = arrays_.element(region);

  Statement move =
      op::SetEntry{region.array, at,
                   expr::unary(Expr::Kind::component, type.component, component, matrix.index)};
  if (role == Role::input) {
    draft_.fill({region.array, type.component, domain, {region.start}, region.slots() * size});
    // Rotated by the invocation, the index is no constant even when the loop is unrolled.
    const Expr index =
        draft_.choices.percent(60)
            ? component
            : expr::binary(Operator::remainder, expr::binary(Operator::add, component, invocation),
                           expr::u32(length));
    move = op::SetComponent{matrix, index,
                            expr::unary(Expr::Kind::entry, type.component, at, region.array.index)};
  }
  draft_.emit(op::Invocations{
      {op::Loop{counter, expr::leaf(Expr::Kind::length, matrix.index), {std::move(move)}}}});
}

void Transfers::load_components(MatrixId result, const Domain& domain) {
  each_component(result, Role::input, domain);
}
void Transfers::store_components(MatrixId source) { each_component(source, Role::output, {}); }

}  // namespace coopref::generator
