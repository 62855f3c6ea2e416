// Loads, stores and fills, and the places and paths that a matrix can take between them.
#include "conformance/suite/catalogue.h"

namespace coopref::suite {
namespace {

using enum Placement::Stride;
constexpr auto column_major = MemoryLayout::column_major;

struct Variant {
  std::string_view name;
  Placement placement;
  bool for_multiples = false;
};

constexpr Variant variants[] = {
    {"row_major", {}, true},
    {"column_major", {.layout = column_major}, true},
    {"packed", {.stride = packed}},
    {"byte_entries", {.scalar = Type::u8}},
    {"vector_entries", {.layout = column_major, .scalar = Type::u32, .width = 4}},
    {"shared_row_major", {.storage = Storage::shared}},
    {"shared_column_major", {.layout = column_major, .storage = Storage::shared}},
};

}  // namespace

void add_moves(Catalogue& catalogue, const Subject& subject) {
  const MatrixType type = subject.type;
  for (const auto& [name, placement, for_multiples] : variants) {
    if (subject.multiple && !for_multiples) continue;
    catalogue.add("load", subject, name,
                  [type, how = placement](Builder& b) { b.store(b.load(type, {}, how)); });
    if (name == "row_major") continue;  // the load's test is the same
    catalogue.add("store", subject, name,
                  [type, how = placement](Builder& b) { b.store(b.load(type, {}), how); });
  }
  for (const ConstantKind spelling : all_of<ConstantKind>()) {
    if (subject.multiple && spelling != ConstantKind::literal) return;
    catalogue.add("fill", subject, name_of(spelling), [=](Builder& b) {
      b.spelling = spelling;
      b.store(b.make<op::Fill>(type, b.small(type.component, -3)));
    });
  }
  catalogue.add("load", subject, "stride_zero",
                [=](Builder& b) { b.store(b.load(type, {}, {.stride = zero})); });
  catalogue.add("load", subject, "specialized", [=](Builder& b) {
    b.spelling = ConstantKind::specialization;
    b.program().specialized_shapes = true;
    b.store(b.load(type, {}));
  });
}

void add_control(Catalogue& catalogue, const Subject& subject) {
  const MatrixType type = subject.type;
  const auto add = [&](std::string_view variant, Catalogue::Write write) {
    catalogue.add("control", subject, variant, std::move(write));
  };
  // Each iteration stores what the one before it loaded.
  const auto carry = [=](Builder& b) {
    const MatrixId carried = b.load(type, {});
    b.loop(3, [&] {
      const MatrixId next = b.load(type, {});
      b.store(carried);
      b.emit(op::Convert{carried, next});
    });
  };
  for (const MatrixPlacement home : all_of<MatrixPlacement>()) {
    if (subject.multiple && home != MatrixPlacement::member) continue;
    add(fmt::format("loop_{}", home), [=](Builder& b) {
      b.home = home;
      b.spelling = ConstantKind::runtime;
      carry(b);
    });
  }
  if (subject.multiple) return;

  add("branch", [=](Builder& b) {
    b.launch().workgroups = 2;
    if (type.scope == Scope::subgroup) b.launch().subgroups = 3;
    const MatrixId chosen = b.load(type, {});
    const Expr id = expr::leaf(type.scope == Scope::subgroup ? Expr::Kind::subgroup_id
                                                             : Expr::Kind::workgroup_id);
    b.emit(op::Branch{expr::binary(Operator::bit_and, id, b.number(1)),
                      b.nested([&] { b.emit(op::Convert{chosen, b.load(type, {})}); })});
    b.store(chosen);
  });
  for (const Storage storage : all_of<Storage>()) {
    add(fmt::format("barrier_{}", storage), [=](Builder& b) {
      b.store(b.load(type, {}), {.storage = storage});
      const op::Store stored = *b.program().body.back().as<op::Store>();
      b.emit(op::Barrier{type.scope, {storage}});
      b.store(b.make<op::Load>(type, stored.array, stored.element, stored.stride, stored.layout));
    });
  }
}

}  // namespace coopref::suite
