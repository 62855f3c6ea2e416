#include "emulator/program/support.h"

#include "emulator/matrix/typing.h"
#include "emulator/program/vectors.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

std::set<Feature> features_needed(const Program& program) {
  std::set<Feature> needed;
  if (!program.layouts.empty() || !program.views.empty()) needed.insert(Feature::tensor_addressing);
  for (const Function& function : program.functions) {
    if (function.record) needed.insert(Feature::block_loads);
  }
  for (const Statement* statement : all_statements(program.body)) {
    if (const auto feature = feature_of_operation(program, *statement)) needed.insert(*feature);
    const auto* set = statement->as<op::SetLayout>();
    const auto* load = statement->as<op::LoadTensor>();
    if (set && set->field == op::LayoutField::block_size) needed.insert(Feature::block_loads);
    if (load && load->vector_width) needed.insert(Feature::decode_vector);
  }
  return needed;
}

}  // namespace

std::optional<Feature> feature_of_operation(const Program& program, const Statement& statement) {
  const auto own = [&](Feature feature) {
    return program.maintenance1 ? in_maintenance1(feature) : feature;
  };
  const auto* conversion = statement.as<op::Convert>();
  const auto* each = statement.as<op::PerComponent>();
  if (statement.as<op::Reduce>()) return own(Feature::reductions);
  if (statement.as<op::PerElement>()) return own(Feature::per_element_operations);
  if (statement.as<op::Transpose>() ||
      (conversion && program[conversion->source].use != program[conversion->result].use)) {
    return own(Feature::conversions);
  }
  if (each && each->coordinates) return Feature::ext_get_coordinate;
  return std::nullopt;
}

MulAddRequest request_for(const Program& program, const op::MulAdd& product) {
  MulAddRequest request = request_for(program[product.a], program[product.b], program[product.c],
                                      product.saturating, product.path);
  request.sparse = product.sparsity.has_value();
  return request;
}

std::optional<std::string> why_unsupported(const Case& test, const Capabilities& capabilities,
                                           const std::set<Rule>& allowed) {
  const Program& program = test.program;
  std::optional<std::string> first;
  const auto note = [&](const std::optional<Breach>& breach) {
    if (!breach || first || allowed.contains(breach->rule)) return;
    first = fmt::format("{}: {}", breach->rule, breach->detail);
  };
  for (const Feature feature : features_needed(program)) {
    if (capabilities.has(feature)) continue;
    note(Breach{Rule::unlisted_feature, fmt::format("the feature {} is not offered", feature)});
  }
  Scope widest = Scope::subgroup;
  for (const MatrixVariable& matrix : program.matrices) {
    note(check_listed(capabilities, test.launch, matrix.type));
    widest = std::max(widest, matrix.type.scope);
  }
  std::uint64_t shared_size = 0;
  for (const Array& array : program.arrays) {
    // A device may pad each array to the alignment that matrices need.
    if (array.storage == Storage::shared) shared_size += (array.size() + 15) / 16 * 16;
  }
  note(check_launch(capabilities, test.launch, widest, shared_size));
  for (const Statement* statement : all_statements(program.body)) {
    if (const auto* product = statement->as<op::MulAdd>()) {
      note(check_listed(capabilities, test.launch, request_for(program, *product)));
    }
    note(check_vectors_listed(capabilities, *statement));
    // The interpreter names a width that no device has.
    const auto* load = statement->as<op::LoadTensor>();
    if (load && load->vector_width == 8 && capabilities.max_decode_width < 8)
      note(Breach{Rule::unlisted_feature, "vector decoders of 8 elements are not offered"});
  }
  return first;
}

}  // namespace coopref
