#include "emulator/profiles/gemm_form.h"

#include <algorithm>

namespace coopref {
namespace {

/// 0 for a form that fits. Otherwise more, the more the caller would have to change.
int distance(const Form& form, const GemmRequest& request) {
  const auto between = [](Type have, Type want) {
    if (have == want) return 0;
    return 3 + 2 * (size_of(have) != size_of(want)) + 8 * (is_float(have) != is_float(want));
  };
  return between(form.types.a, request.types.a) + between(form.types.b, request.types.b) +
         between(form.types.accumulator, request.types.accumulator) +
         2 * (form.scaling != request.scaling) + 2 * (form.sparse != request.sparse) +
         (form.path != request.path) +
         (form.shape.k != request.instruction_k.value_or(form.shape.k));
}

const Form* find(const std::vector<Form>& forms, const GemmRequest& request) {
  const auto found =
      std::ranges::find_if(forms, [&](const Form& form) { return distance(form, request) == 0; });
  return found == forms.end() ? nullptr : &*found;
}

std::string flags(const Profile& profile, const GemmRequest& request) {
  std::string text = fmt::format("--types {}", request.types);
  if (request.scaling) text += fmt::format(" --scaling {}", *request.scaling);
  if (request.sparse) text += " --sparse";
  if (request.path != profile.default_path) text += fmt::format(" --path {}", *request.path);
  if (request.instruction_k) text += fmt::format(" --instruction-k {}", *request.instruction_k);
  return text;
}

}  // namespace

bool has_fma_form(MulAddTypes types) {
  const auto fits = [&](Type type) {
    return is_float(type) && size_of(type) <= size_of(types.accumulator);
  };
  return (types.accumulator == Type::f32 || types.accumulator == Type::f64) && fits(types.a) &&
         fits(types.b);
}

std::vector<Form> gemm_forms(const Profile& profile) {
  std::vector<Form> forms;
  const Capabilities& listed = profile.capabilities;
  for (const auto* list : {&listed.forms, &listed.scaled_forms, &listed.sparse_forms}) {
    for (const Form& form : *list) {
      if (form.saturating ||
          find(forms, {form.types, form.scaling, form.path, form.shape.k, form.sparse}))
        continue;
      forms.push_back(form);
    }
  }
  return forms;
}

std::string gemm_flags(const Profile& profile, const Form& form) {
  GemmRequest request{form.types, form.scaling, form.path, {}, form.sparse};
  if (gemm_form(profile, request).shape.k != form.shape.k) request.instruction_k = form.shape.k;
  return flags(profile, request);
}

Form gemm_form(const Profile& profile, const GemmRequest& request) {
  GemmRequest wanted = request;
  wanted.path = request.path.value_or(profile.default_path);
  std::vector<Form> forms = gemm_forms(profile);
  if (const Form* form = find(forms, wanted)) return *form;
  if (wanted.path == fma_path && has_fma_form(wanted.types) && !wanted.scaling && !wanted.sparse) {
    return {.path = *wanted.path,
            .types = wanted.types,
            .shape = {1, 1, 1},
            .summation = ExactSum{1},
            .evidence = Evidence::published};
  }
  if (profile.capabilities.universal && wanted.path == profile.default_path) {
    return {.path = *wanted.path,
            .types = wanted.types,
            .shape = {1, 1, 1},
            .summation = ExactSum{},
            .evidence = Evidence::published,
            .scaling = wanted.scaling,
            .sparse = wanted.sparse};
  }

  std::ranges::stable_sort(forms, {}, [&](const Form& form) { return distance(form, wanted); });
  std::vector<std::string> nearest;
  for (std::size_t i = 0; i < forms.size() && i < 3; ++i)
    nearest.push_back(gemm_flags(profile, forms[i]));
  throw Unsupported(
      fmt::format("{} has no form for {}{}{}", profile.name, flags(profile, wanted),
                  nearest.empty() ? "" : "; the nearest are: ", fmt::join(nearest, "; ")));
}

}  // namespace coopref
