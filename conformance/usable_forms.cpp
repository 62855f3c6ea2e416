#include "conformance/usable_forms.h"

#include <algorithm>
#include <bit>

#include "emulator/matrix/strided.h"
#include "emulator/matrix/typing.h"
#include "emulator/program/validate.h"

namespace coopref {
namespace {

/// Whether loads and stores have a specified alignment, at so many times the form's shape.
bool is_aligned(const Form& form, std::uint32_t multiple) {
  for (const Use use : all_of<Use>()) {
    for (const MemoryLayout layout : all_of<MemoryLayout>()) {
      const std::uint32_t size = multiple * line_size(form.operand(use), layout);
      if (!std::has_single_bit(std::min(16U, size))) return false;
    }
  }
  return true;
}

bool is_usable(const Form& form, const Capabilities& listed) {
  const auto fits = [&](Use use) {
    const MatrixType type = form.operand(use);
    // Cases hold whole bytes only.
    return format_of(type.component).width >= 8 && type.size() <= max_generated_elements &&
           (!form.flexible || std::max(type.rows, type.columns) <= listed.max_dimension);
  };
  // No API ties a subgroup's matrices to the workgroup's size, and cases vary that freely.
  if (form.scope == Scope::subgroup && form.invocations != 0) return false;
  return std::ranges::all_of(all_of<Use>(), fits) && is_aligned(form, 1) &&
         !check_mul_add(form.operand(Use::a), form.operand(Use::b), form.operand(Use::accumulator),
                        form.saturating) &&
         !launches_for(form, listed).empty();
}

}  // namespace

std::vector<Launch> launches_for(const Form& form, const Capabilities& listed) {
  constexpr std::uint32_t usual_subgroups = 4;
  std::vector<Launch> launches;
  for (const std::uint32_t size : listed.subgroup_sizes) {
    const std::uint32_t most = listed.max_workgroup_size / size;
    const std::uint32_t subgroups = form.invocations != 0 ? form.invocations / size
                                    : form.scope == Scope::subgroup
                                        ? 1
                                        : std::bit_floor(std::min(usual_subgroups, most));
    const Launch launch{1, subgroups, size};
    if (form.serves(launch) && subgroups > 0 && subgroups <= most &&
        !listed.launch_problem(launch, form.scope, 0))
      launches.push_back(launch);
  }
  return launches;
}

Capabilities usable_part(Capabilities listed) {
  listed.max_workgroup_size = std::min(listed.max_workgroup_size, max_case_invocations);
  std::erase_if(listed.forms, [&](const Form& form) { return !is_usable(form, listed); });
  std::erase_if(listed.sparse_forms, [&](const Form& form) { return !is_usable(form, listed); });
  // Lines of 1, 2 or 4 bytes have an alignment, but three times those have none.
  for (Form& form : listed.forms) form.flexible = form.flexible && is_aligned(form, 3);
  return listed;
}

}  // namespace coopref
