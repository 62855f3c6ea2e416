// Edits that shorten a network of cooperative vectors from either end.
#include "conformance/reduction/edits.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"
#include "emulator/support/multiples.h"

namespace coopref {
namespace {

/// Each invocation stores this vector in a new buffer, in place of what the statement stored.
void store_instead(Case& test, std::size_t number, VectorId source, const VectorType& type) {
  using enum Operator;
  const std::uint32_t pitch = round_up(type.size(), 16U), size = test.launch.workgroup_size();
  const Expr slot = expr::binary(
      add, expr::binary(multiply, expr::leaf(Expr::Kind::workgroup_id), expr::u32(size)),
      expr::leaf(Expr::Kind::invocation_id));
  const ArrayId array =
      add_buffer(test, type.component, Bytes(std::size_t{pitch} * size * test.launch.workgroups));
  statement_at(test, number) =
      op::StoreVector{source, array, expr::binary(multiply, slot, expr::u32(pitch))};
}

/// All invocations load the same small numbers, in place of what the statement computed.
void load_instead(Case& test, std::size_t number, VectorId result, const VectorType& type) {
  Elements values(type.component, type.length);
  for (std::uint32_t i = 0; i < type.length; ++i) {
    const Bits value = 1 + i * 5 % 7;
    values.set(i, {is_float(type.component) ? from_double(type.component, double(value)) : value});
  }
  const ArrayId array = add_buffer(test, type.component, values.bytes());
  statement_at(test, number) =
      op::LoadVector{result, array, expr::u32(0), type.component, type.length};
}

}  // namespace

void add_vector_edits(Edits& edits, const Program& program) {
  const auto statements = all_statements(program.body);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const auto type = vector_defined_by(*statements[i]);
    if (!type) continue;
    const VectorId id = *parts_of(*statements[i]).vectors.front();
    for (std::size_t store = i + 1; store < statements.size(); ++store) {
      if (statements[store]->as<op::StoreVector>())
        edits.emplace_back([=](Case& c) { store_instead(c, store, id, *type); });
    }
    edits.emplace_back([=](Case& c) { load_instead(c, i, id, *type); });
    if (statements[i]->as<op::VectorMulAdd>())
      edits.emplace_back([=](Case& c) { statement_at(c, i).as<op::VectorMulAdd>()->bias.reset(); });
  }
}

}  // namespace coopref
