#include "emulator/profiles/capabilities.h"

#include <algorithm>
#include <bit>

namespace coopref {
namespace {

bool fits(const Form& form, std::uint32_t listed, std::uint32_t wanted, std::uint32_t limit) {
  return form.flexible ? wanted % listed == 0 && wanted <= limit : wanted == listed;
}

}  // namespace

std::string format_as(const MulAddRequest& request) {
  const auto& [a, b, accumulator] = request.types;
  return fmt::format("{}{}{} {},{},{} {}x{}x{}{}{}", request.path, request.path.empty() ? "" : " ",
                     request.scope, a, b, accumulator, request.shape.m, request.shape.n,
                     request.shape.k, request.saturating ? " saturating" : "",
                     request.sparse ? " sparse" : "");
}

std::string format_as(const Form& form) {
  return fmt::format(
      "{}{}{}{}{}",
      MulAddRequest{form.types, form.shape, form.scope, form.saturating, form.path, form.sparse},
      form.scaling ? fmt::format(" scaled by {}", *form.scaling) : "",
      form.flexible ? " and multiples" : "",
      form.invocations ? fmt::format(", {} invocations", form.invocations) : "",
      form.subgroup_size ? fmt::format(", subgroups of {}", form.subgroup_size) : "");
}

MatrixType Form::operand(Use use) const {
  if (use == Use::a) return {types.a, scope, shape.m, shape.k, use};
  if (use == Use::b) return {types.b, scope, shape.k, shape.n, use};
  return {types.accumulator, scope, shape.m, shape.n, use};
}

bool Capabilities::lists(const MatrixType& type, const Launch& launch) const {
  return universal || std::ranges::any_of(forms, [&](const Form& form) {
           const MatrixType listed = form.operand(type.use);
           return listed.component == type.component && listed.scope == type.scope &&
                  form.serves(launch) && fits(form, listed.rows, type.rows, max_dimension) &&
                  fits(form, listed.columns, type.columns, max_dimension);
         });
}

const Form* Capabilities::find_form(const MulAddRequest& request, const Launch& launch) const {
  const std::vector<Form>& listed = request.sparse ? sparse_forms : forms;
  const auto found = std::ranges::find_if(listed, [&](const Form& form) {
    return form.types == request.types && form.scope == request.scope &&
           form.saturating == request.saturating && form.serves(launch) &&
           (request.path.empty() || form.path == request.path) &&
           fits(form, form.shape.m, request.shape.m, max_dimension) &&
           fits(form, form.shape.n, request.shape.n, max_dimension) &&
           fits(form, form.shape.k, request.shape.k, max_dimension);
  });
  return found == listed.end() ? nullptr : &*found;
}

std::optional<std::string> Capabilities::launch_problem(const Launch& launch, Scope widest,
                                                        std::uint64_t shared_size) const {
  if (widest == Scope::workgroup && !std::has_single_bit(launch.subgroups)) {
    return fmt::format("workgroup scope needs a power of two of subgroups, not {}",
                       launch.subgroups);
  }
  if (universal) return std::nullopt;
  if (std::ranges::count(subgroup_sizes, launch.subgroup_size) == 0) {
    return fmt::format("subgroups of {} are not offered, only of {}", launch.subgroup_size,
                       fmt::join(subgroup_sizes, ", "));
  }
  if (launch.workgroup_size() > max_workgroup_size) {
    return fmt::format("a workgroup of {} exceeds the limit of {}", launch.workgroup_size(),
                       max_workgroup_size);
  }
  const std::uint32_t reserved = widest == Scope::workgroup ? reserved_shared_bytes : 0;
  if (shared_size + reserved > shared_bytes) {
    return fmt::format("{} bytes of shared memory and {} reserved exceed the limit of {}",
                       shared_size, reserved, shared_bytes);
  }
  return std::nullopt;
}

}  // namespace coopref
