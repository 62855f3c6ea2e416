#include "conformance/generator/draft.h"

#include "conformance/usable_forms.h"

namespace coopref::generator {

Draft::Draft(std::uint64_t seed, const Capabilities& capabilities, const Profile* known)
    : choices(seed), listed(capabilities), profile(known), varied_placements_(choices.percent(40)) {
  using Policy = std::optional<ConstantKind>;
  spelling_ = choices.weighted<Policy>({{40, ConstantKind::literal},
                                        {12, ConstantKind::specialization},
                                        {18, ConstantKind::runtime},
                                        {30, std::nullopt}});
  program().specialized_shapes = choices.percent(15);
  choose_extension();
  choose_launch();
  find_forms();
  if (!forms(usual_scope_).empty()) return;
  // The forms are for certain launches only, and this is none of them.
  const Form& form = choices.one_of(listed.forms);
  const std::vector<Launch> launches = launches_for(form, listed);
  test.launch = choices.one_of(launches);
  usual_scope_ = form.scope;
  find_forms();
}

void Draft::choose_extension() {
  if (std::ranges::none_of(listed.features, is_of_maintenance1)) return;
  const bool has_both = std::ranges::any_of(
      listed.features, [](Feature feature) { return in_maintenance1(feature) != feature; });
  program().maintenance1 = !has_both || choices.percent(50);
}

bool Draft::offers(Feature feature) const {
  if (has_maintenance1()) return listed.features.contains(in_maintenance1(feature));
  return !is_of_maintenance1(feature) && listed.features.contains(feature);
}

void Draft::find_forms() {
  forms_ = {};
  for (const Form& form : listed.forms) {
    const bool launchable =
        form.scope == Scope::subgroup || std::has_single_bit(launch().subgroups);
    if (launchable && form.serves(launch())) forms_[static_cast<int>(form.scope)].push_back(&form);
  }
}

void Draft::choose_launch() {
  Launch& chosen = test.launch;
  chosen.workgroups = choices.percent(75) ? 1 : choices.scaled(2, 5);
  chosen.subgroup_size = choices.one_of(listed.subgroup_sizes);
  const std::uint32_t most = listed.max_workgroup_size / chosen.subgroup_size;
  chosen.subgroups =
      choices.percent(55)
          ? 1
          : std::min(choices.percent(97) ? choices.scaled(2, 5) : choices.scaled(2, 32), most);

  std::vector<const Form*> wide;
  for (const Form& form : listed.forms) {
    if (form.scope == Scope::workgroup &&
        form.serves({1, form.invocations / chosen.subgroup_size, chosen.subgroup_size}))
      wide.push_back(&form);
  }
  if (wide.empty() || (wide.size() < listed.forms.size() && choices.percent(62))) return;
  usual_scope_ = Scope::workgroup;
  const std::uint32_t invocations = choices.one_of(wide)->invocations;
  chosen.subgroups = invocations != 0 ? invocations / chosen.subgroup_size
                                      : std::bit_floor(std::min(1U << choices.below(4), most));
}

Scope Draft::some_scope() {
  const Scope other = usual_scope_ == Scope::subgroup ? Scope::workgroup : Scope::subgroup;
  const Scope scope = !forms(other).empty() && choices.percent(8) ? other : usual_scope_;
  return divergent_ ? Scope::subgroup : scope;
}

std::uint32_t Draft::some_dimension(const Form& form, std::uint32_t granularity,
                                    std::uint32_t other) {
  if (!form.flexible) return granularity;
  const std::uint32_t most =
      std::max(std::min(listed.max_dimension, max_generated_elements / other) / granularity, 1U);
  const std::uint32_t multiple =
      choices.below(200) == 0
          ? choices.between(1, most)
          : choices.weighted<std::uint32_t>({{70, 1}, {19, 2}, {7, 3}, {3, 4}, {1, 5}});
  return granularity * std::min(multiple, most);
}

MatrixType Draft::some_type(Scope scope, Use use) {
  // Hard inputs tell most about floats.
  const Form* form = choices.one_of(forms(scope));
  if (profile && !is_float(form->types.a)) form = choices.one_of(forms(scope));
  MatrixType type = form->operand(use);
  type.rows = some_dimension(*form, type.rows, type.columns);
  type.columns = some_dimension(*form, type.columns, type.rows);
  return type;
}

Domain Draft::computable(Type type, const Domain& domain, bool rounding) {
  if (domain.kind != Domain::Kind::any || !is_float(type) || rounding) return domain;
  return some_grid(choices, type);
}

MatrixId Draft::declare(const MatrixType& type) {
  const MatrixPlacement home =
      varied_placements_ ? choices.one_of(all_of<MatrixPlacement>()) : MatrixPlacement::local;
  program().matrices.push_back({type, home});
  return {static_cast<std::uint32_t>(program().matrices.size() - 1)};
}

FunctionId Draft::declare(Function function) {
  program().functions.push_back(std::move(function));
  return {static_cast<std::uint32_t>(program().functions.size() - 1)};
}

Expr Draft::constant(Type type, Bits bits) {
  return expr::constant(type, bits,
                        spelling_ ? *spelling_ : choices.one_of(all_of<ConstantKind>()));
}

std::vector<Index> Draft::indices(Scope scope, Storage storage) const {
  std::vector<Index> all = loops_;
  if (scope == Scope::subgroup && launch().subgroups > 1) {
    all.push_back({expr::leaf(Expr::Kind::subgroup_id), launch().subgroups});
  }
  if (storage == Storage::buffer && launch().workgroups > 1) {
    all.push_back({expr::leaf(Expr::Kind::workgroup_id), launch().workgroups});
  }
  return all;
}

Block Draft::nested(bool divergent, const std::function<void()>& body) {
  Block block;
  Block* const outer = std::exchange(block_, &block);
  const bool was_divergent = std::exchange(divergent_, divergent_ || divergent);
  const std::size_t usable = finished.size();
  body();
  finished.resize(usable);  // the block may never run
  divergent_ = was_divergent;
  block_ = outer;
  return block;
}

void Draft::loop(Scope scope, std::uint32_t count, const std::function<void()>& body) {
  op::Loop loop{new_counter(), number(count)};
  const std::vector<Index> varying = indices(scope);
  bool divergent = false;
  if (!varying.empty() && choices.percent(30)) {
    // Some executions make fewer iterations, or none.
    const Expr by = choices.one_of(varying).value;
    divergent = by.kind == Expr::Kind::subgroup_id;
    loop.count = expr::binary(Operator::remainder, expr::binary(Operator::add, by, loop.count),
                              expr::u32(count + 1));
  }
  loops_.push_back({expr::leaf(Expr::Kind::counter, loop.counter.index), count});
  loop.body = nested(divergent, body);
  loops_.pop_back();
  emit(std::move(loop));
}

void Draft::branch(Scope scope, const std::function<void()>& then,
                   const std::function<void()>& otherwise) {
  op::Branch branch{number(choices.percent(70))};
  const std::vector<Index> varying = indices(scope);
  bool divergent = false;
  if (!varying.empty() && choices.percent(85)) {
    const Index by = choices.one_of(varying);
    divergent = by.value.kind == Expr::Kind::subgroup_id;
    const Operator test_by = choices.one_of({Operator::less, Operator::equal, Operator::bit_and});
    branch.condition =
        expr::binary(test_by, by.value, number(choices.between(1, std::max(by.count - 1, 1U))));
  }
  branch.then = nested(divergent, then);
  branch.otherwise = nested(divergent, otherwise);
  emit(std::move(branch));
}

}  // namespace coopref::generator
