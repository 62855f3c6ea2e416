#include "emulator/spirv/pipeline.h"

#include <algorithm>

#include "emulator/matrix/typing.h"
#include "emulator/numeric/float_environment.h"
#include "emulator/spirv/formulas.h"

namespace coopref::spirv {
namespace {

bool uses_cooperative_matrix2(const Module& module) {
  return std::ranges::any_of(module.instructions(), [](const Instruction& in) {
    return in.opcode == Op::OpExtension &&
           (in.text(0) == "SPV_NV_cooperative_matrix2" || in.text(0) == "SPV_NV_tensor_addressing");
  });
}

/// No module can say whether its host enables flexible dimensions.
void warn_of_flexible_shape(Builder& b, const MatrixType& type) {
  const Capabilities& listed = b.profile.capabilities;
  const auto has_its_shape = [&](const Form& form) { return form.operand(type.use) == type; };
  if (listed.universal || std::ranges::any_of(listed.forms, has_its_shape)) return;
  b.summary.warnings.push_back(fmt::format(
      "the matrix type {} is valid only if the host enables cooperativeMatrixFlexibleDimensions "
      "(VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163)",
      type));
}

/// Gives the widest scope of the matrix types that the code uses, if it uses any.
std::optional<Scope> check_matrix_types(Builder& b) {
  std::vector<const Instruction*> used;
  std::optional<Scope> widest;
  for (const Instruction& in : b.module.instructions()) {
    if (in.opcode != Op::OpTypeCooperativeMatrixKHR || !b.is_used(b.type(in.result))) continue;
    used.push_back(&in);
    const Scope scope = b.type(in.result).matrix->type.scope;
    widest = std::max(widest.value_or(scope), scope);
  }
  for (const Instruction* in : used) {
    b.begin(*in);
    const MatrixType& type = b.type(in->result).matrix->type;
    const auto breach = check_listed(b.profile.capabilities, b.program.launch, type);
    b.report(breach);
    if (std::ranges::count(b.summary.matrices, type) > 0) continue;
    b.summary.matrices.push_back(type);
    if (!breach && widest == Scope::subgroup && !uses_cooperative_matrix2(b.module)) {
      warn_of_flexible_shape(b, type);
    }
  }
  return widest;
}

void check_workgroup(Builder& b, std::optional<Scope> widest) {
  const simt::Program& program = b.program;
  const std::uint32_t lanes = program.launch.subgroup_size;
  if (widest && program.invocations() % lanes != 0) {
    // No layout exists for a part of a subgroup, so this cannot be allowed.
    throw BrokenRule(
        Rule::invalid_launch,
        fmt::format("{}: matrices need whole subgroups of {}, but the local size is {} "
                    "(VUID-VkPipelineShaderStageCreateInfo-module-08987)",
                    Rule::invalid_launch, lanes, fmt::join(program.local_size, ",")));
  }
  if (widest && program.local_size[0] % lanes != 0) {
    b.report(Breach{Rule::invalid_launch,
                    fmt::format("matrices need a local size X that is a multiple of {}, not {} "
                                "(VUID-VkPipelineShaderStageCreateInfo-module-08987)",
                                lanes, program.local_size[0])});
  }
  b.report(check_launch(b.profile.capabilities, program.launch, widest.value_or(Scope::subgroup),
                        b.summary.shared_size()));
}

simt::Program lower(const Module& module, const Profile& profile, const Dispatch& settings,
                    Summary& summary) {
  const DefaultFloatEnvironment environment;  // for the constants
  simt::Program program{.profile = &profile,
                        .checks = settings.checks,
                        .finds_non_finite = settings.find_non_finite,
                        .describe = [&module](simt::Site site) { return module.describe(site); }};
  Builder b(module, profile, settings, program, summary);
  lower_declarations(b);
  plan_contractions(b);
  b.begin(*b.entry_point);
  b.emit(simt::Call{b.function((*b.entry_point)[1]).entry});
  b.emit(simt::Return{});
  while (!b.unlowered_functions.empty()) {
    const Id next = b.unlowered_functions.back();
    b.unlowered_functions.pop_back();
    lower_function(b, next);
  }

  const std::optional<Scope> widest = check_matrix_types(b);
  b.begin(*b.entry_point);
  check_workgroup(b, widest);
  b.reserve_registers();
  for (const Resource& resource : summary.resources) {
    const bool shared = resource.kind == Resource::Kind::shared;
    program.regions.push_back({resource.name,
                               shared ? std::optional(resource.type->size) : std::nullopt,
                               resource.zeroed});
  }
  return program;
}

}  // namespace

std::uint64_t Summary::shared_size() const {
  std::uint64_t size = 0;
  for (const Resource& resource : resources) {
    if (resource.kind == Resource::Kind::shared) size += resource.type->size;
  }
  return size;
}

Pipeline::Pipeline(const Module& source, const Profile& target, const Dispatch& settings)
    : module(source), profile(target), code(lower(source, target, settings, summary)) {}

}  // namespace coopref::spirv
