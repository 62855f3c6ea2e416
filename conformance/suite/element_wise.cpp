// Arithmetic, conversions, reductions, and functions of elements and of components.
#include "conformance/suite/catalogue.h"

namespace coopref::suite {
namespace {

using Kind = Values::Kind;

using expr::argument;
using expr::converted;

/// Integers wrap; floats must stay exact.
Values operands(Type type) { return is_float(type) ? Values{Kind::quarters, 7} : Values{}; }

void add_arithmetic(Catalogue& catalogue, const Subject& subject) {
  using enum Operator;
  const MatrixType type = subject.type;
  const Values values = operands(type.component);
  for (const Operator op : {add, subtract, multiply, divide}) {
    if (subject.multiple && op != subtract) continue;
    catalogue.add("arithmetic", subject, name_of(op), [=](Builder& b) {
      const MatrixId x = b.load(type, values);
      b.store(b.make<op::Arithmetic>(type, op, x,
                                     b.load(type, op == divide ? Values{Kind::divisors} : values)));
    });
  }
  catalogue.add("arithmetic", subject, "negate",
                [=](Builder& b) { b.store(b.make<op::Negate>(type, b.load(type, values))); });
  catalogue.add("arithmetic", subject, "scale", [=](Builder& b) {
    b.store(b.make<op::Scale>(type, b.load(type, values), b.small(type.component, -3)));
  });
}

/// Values that come out the same however the conversion rounds.
Values exactly_convertible(Type from, Type to) {
  if (from == to || (!is_float(from) && !is_float(to))) return {};
  return is_float(from) && !is_float(to) ? Values{Kind::quarters, 7} : whole(7);
}

void add_conversion(Catalogue& catalogue, const Subject& subject, const MatrixType& to) {
  const MatrixType from = subject.type;
  const auto add = [&](std::string_view suffix, Values values, bool saturating = false) {
    catalogue.add(
        "convert", subject, fmt::format("to_{}{}", type_name(to), suffix),
        [=](Builder& b) { b.store(b.make<op::Convert>(to, b.load(from, values), saturating)); });
  };
  Values values = exactly_convertible(from.component, to.component);
  values.nonnegative = lowest_value(to.component) == 0;
  add("", values);
  if (subject.multiple || !is_float(from.component) || !is_float(to.component) ||
      size_of(to.component) >= size_of(from.component))
    return;
  add("_inexact", {Kind::near_one});
  if (size_of(to.component) == 1) add("_saturating", whole(60000), true);
}

void add_conversions(Catalogue& catalogue, const Subject& subject) {
  const MatrixType from = subject.type;
  const bool changes_use = from.use == Use::accumulator && catalogue.offers(Feature::conversions);
  for (const Form& form : catalogue.listed.forms) {
    for (const Use use : all_of<Use>()) {
      const MatrixType to{form.operand(use).component, from.scope, from.rows, from.columns, use};
      if (to == from || (use != from.use && !changes_use) || format_of(to.component).width < 8 ||
          !catalogue.lists(to, subject.launch))
        continue;
      // Of a multiple, only what multiply-adds need: narrowing, or a change of use.
      const bool needed =
          to.component == from.component || (to.component == Type::f16 && use == from.use);
      if (!subject.multiple || needed) add_conversion(catalogue, subject, to);
    }
  }
  const MatrixType transposed{from.component, from.scope, from.columns, from.rows, Use::b};
  if (!changes_use || !catalogue.lists(transposed, subject.launch)) return;
  catalogue.add("transpose", subject, "to_b",
                [=](Builder& b) { b.store(b.make<op::Transpose>(transposed, b.load(from, {}))); });
}

void add_reductions(Catalogue& catalogue, const Subject& subject) {
  const MatrixType type = subject.type;
  const Type component = type.component;
  for (const ReduceMask mask : all_of<ReduceMask>()) {
    const std::uint32_t factor = mask == ReduceMask::two_by_two ? 2 : 1;
    const MatrixType from{component, type.scope, factor * type.rows, factor * type.columns,
                          type.use};
    if (!catalogue.lists(from, subject.launch)) continue;
    for (const Operator op : {Operator::add, Operator::maximum}) {
      if (subject.multiple && (op != Operator::maximum || factor > 1)) continue;
      catalogue.add("reduce", subject, fmt::format("{}_{}", mask, op), [=](Builder& b) {
        const FunctionId combiner =
            b.declare({{component, component},
                       expr::binary(op, argument(0, component), argument(1, component))});
        const MatrixId source = b.load(from, whole(op == Operator::add ? 2 : 2000));
        b.store(b.make<op::Reduce>(type, source, mask, combiner));
      });
    }
  }
}

/// A function of these arguments that tells them apart, and is below 7, which every type holds.
Expr mixture(const std::vector<Type>& parameters, Type result) {
  Expr sum = expr::u32(0);
  for (std::uint32_t i = 0; i < parameters.size(); ++i) {
    const Type type = parameters[i];
    const Expr value =
        converted(Type::u32, converted(has_arithmetic(type) ? type : Type::f32, argument(i, type)));
    sum = expr::binary(Operator::add,
                       expr::binary(Operator::multiply, std::move(sum), expr::u32(3)), value);
  }
  return converted(result, expr::binary(Operator::remainder, std::move(sum), expr::u32(7)));
}

void add_maps(Catalogue& catalogue, const Subject& subject) {
  const MatrixType type = subject.type;
  const Type component = type.component;
  const auto sources = [=](Builder& b) {
    const Values values{Kind::whole, 7, true};
    return std::vector{b.load(type, values), b.load(type, values)};
  };
  if (catalogue.offers(Feature::per_element_operations)) {
    catalogue.add("per_element", subject, "position_and_operands", [=](Builder& b) {
      const std::vector parameters{Type::u32, Type::u32, component, component, Type::u32};
      const FunctionId map = b.declare({parameters, mixture(parameters, component)});
      b.store(b.make<op::PerElement>(type, map, sources(b), std::vector{b.number(5)}));
    });
  }
  catalogue.add("components", subject, "map", [=](Builder& b) {
    const std::vector parameters{component, component};
    const FunctionId map = b.declare({parameters, mixture(parameters, component)});
    b.store(b.make<op::PerComponent>(type, map, sources(b)));
  });
  if (subject.multiple) return;
  // This shows the lane layout, so it runs only where a profile has that.
  catalogue.add("components", subject, "last_of_each_invocation", [=](Builder& b) {
    const MatrixId source = b.load(type, {});
    const ArrayId out = b.memory({.scalar = component},
                                 b.launch().workgroup_size() * size_of(component), component, {});
    const Expr last =
        expr::binary(Operator::subtract, expr::leaf(Expr::Kind::length, source.index), b.number(1));
    const Expr place =
        expr::binary(Operator::add, b.after_guard(out), expr::leaf(Expr::Kind::invocation_id));
    b.emit(op::Invocations{{op::SetEntry{
        out, place, expr::unary(Expr::Kind::component, component, last, source.index)}}});
  });
  catalogue.add("components", subject, "copy", [=](Builder& b) {
    const MatrixId source = b.load(type, {}), copy = b.declare(type);
    const CounterId counter = b.new_counter();
    const Expr index = expr::leaf(Expr::Kind::counter, counter.index);
    const op::SetComponent set{copy, index,
                               expr::unary(Expr::Kind::component, component, index, source.index)};
    b.emit(op::Invocations{{op::Loop{counter, expr::leaf(Expr::Kind::length, copy.index), {set}}}});
    b.store(copy);
  });
}

}  // namespace

void add_element_wise(Catalogue& catalogue, const Subject& subject) {
  const Type component = subject.type.component;
  if (has_arithmetic(component)) add_arithmetic(catalogue, subject);
  add_conversions(catalogue, subject);
  // GLSL reduces floats only.
  if (catalogue.offers(Feature::reductions) && subject.type.use == Use::accumulator &&
      is_float(component) && has_arithmetic(component))
    add_reductions(catalogue, subject);
  add_maps(catalogue, subject);
}

}  // namespace coopref::suite
