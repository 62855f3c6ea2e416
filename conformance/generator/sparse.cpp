#include "conformance/generator/sparse.h"

namespace coopref::generator {

std::vector<const Form*> forms_for_product(Draft& draft, const MatrixType& c) {
  const std::vector<const Form*>& dense = draft.forms(c.scope);
  if (draft.listed.sparse_forms.empty() || !draft.choices.percent(25)) return dense;
  std::vector<const Form*> sparse;
  for (const Form& form : draft.listed.sparse_forms) {
    const MulAddRequest request{form.types, form.shape, c.scope, form.saturating, form.path, true};
    const bool fits = form.scope == c.scope && form.serves(draft.launch()) &&
                      form.types.accumulator == c.component && c.rows % form.shape.m == 0;
    // A sparse form brings no matrix types of its own.
    if (!fits || !draft.lists(form.operand(Use::a)) || !draft.lists(form.operand(Use::b)) ||
        (draft.profile && !draft.profile->capabilities.find_form(request, draft.launch()))) {
      continue;
    }
    sparse.push_back(&form);
  }
  return sparse.empty() ? dense : sparse;
}

}  // namespace coopref::generator
