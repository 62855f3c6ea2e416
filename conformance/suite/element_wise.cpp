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
  if (catalogue.version < 2 || subject.multiple) return;
  catalogue.add("arithmetic", subject, "scale_by_zero", [=](Builder& b) {
    b.store(b.make<op::Scale>(type, b.load(type, values), b.small(type.component, 0)));
  });
  catalogue.add("arithmetic", subject, "square_in_place", [=](Builder& b) {
    const MatrixId x = b.load(type, values);
    b.emit(op::Arithmetic{x, multiply, x, x});
    b.store(x);
  });
}

/// Values that come out the same however the conversion rounds.
Values exactly_convertible(Type from, Type to) {
  if (from == to || (!is_float(from) && !is_float(to))) return {};
  Values values = is_float(from) && !is_float(to) ? Values{Kind::quarters, 7} : whole(7);
  values.nonnegative = lowest_value(to) == 0;
  return values;
}

void add_conversion(Catalogue& catalogue, const Subject& subject, const MatrixType& to) {
  const MatrixType from = subject.type;
  const auto add = [&](std::string_view suffix, Values values, bool saturating = false) {
    catalogue.add(
        "convert", subject, fmt::format("to_{}{}", type_name(to), suffix),
        [=](Builder& b) { b.store(b.make<op::Convert>(to, b.load(from, values), saturating)); });
  };
  add("", exactly_convertible(from.component, to.component));
  if (subject.multiple || !is_float(from.component) || !is_float(to.component) ||
      size_of(to.component) >= size_of(from.component))
    return;
  add("_inexact", {Kind::near_one});
  if (size_of(to.component) == 1) add("_saturating", whole(60000), true);
}

void add_conversions(Catalogue& catalogue, const Subject& subject) {
  const MatrixType from = subject.type;
  const auto is_target = [&](Use use) {
    if (use == from.use) return !subject.maintenance1;
    return catalogue.offers(Feature::conversions, subject.maintenance1) &&
           (from.use == Use::accumulator || (subject.maintenance1 && use == Use::accumulator));
  };
  for (const Form& form : catalogue.listed.forms) {
    for (const Use use : all_of<Use>()) {
      const MatrixType to{form.operand(use).component, from.scope, from.rows, from.columns, use};
      if (to == from || !is_target(use) || format_of(to.component).width < 8 ||
          !catalogue.lists(to, subject.launch))
        continue;
      // Of a multiple, only what multiply-adds need: narrowing, or a change of use.
      const bool needed =
          to.component == from.component || (to.component == Type::f16 && use == from.use);
      if (!subject.multiple || needed) add_conversion(catalogue, subject, to);
    }
  }
}

void add_transpositions(Catalogue& catalogue, const Subject& subject) {
  const MatrixType from = subject.type;
  if (from.use != Use::accumulator || !catalogue.offers(Feature::conversions, subject.maintenance1))
    return;
  const auto add = [&](Type component, Use use) {
    const MatrixType to{component, from.scope, from.columns, from.rows, use};
    if (!catalogue.lists(to, subject.launch)) return;
    catalogue.add("transpose", subject, subject.maintenance1 ? "to_" + type_name(to) : "to_b",
                  [=](Builder& b) {
                    const Values values = exactly_convertible(from.component, component);
                    b.store(b.make<op::Transpose>(to, b.load(from, values)));
                  });
  };
  if (!subject.maintenance1) return add(from.component, Use::b);
  for (const Form& form : catalogue.listed.forms) {
    for (const Use use : {Use::a, Use::b}) {
      const Type component = form.operand(use).component;
      if (!subject.multiple || component == from.component || component == Type::f16)
        add(component, use);
    }
  }
}

void add_reductions(Catalogue& catalogue, const Subject& subject) {
  const MatrixType type = subject.type;
  const Type component = type.component;
  // GL_NV_cooperative_matrix2 reduces floats only.
  if (!catalogue.offers(Feature::reductions, subject.maintenance1) ||
      type.use != Use::accumulator || !has_arithmetic(component) ||
      (!is_float(component) && !subject.maintenance1))
    return;
  const auto add = [&](ReduceMask mask, Operator op, const MatrixType& from,
                       std::string_view suffix = "") {
    if (!catalogue.lists(from, subject.launch)) return;
    catalogue.add("reduce", subject, fmt::format("{}_{}{}", mask, op, suffix), [=](Builder& b) {
      const FunctionId combiner =
          b.declare({{component, component},
                     expr::binary(op, argument(0, component), argument(1, component))});
      const Values values = is_float(component) ? whole(op == Operator::add ? 2 : 2000) : Values{};
      b.store(b.make<op::Reduce>(type, b.load(from, values), mask, combiner));
    });
  };
  for (const ReduceMask mask : all_of<ReduceMask>()) {
    const std::uint32_t factor = mask == ReduceMask::two_by_two ? 2 : 1;
    const MatrixType from{component, type.scope, factor * type.rows, factor * type.columns,
                          type.use};
    if (!subject.multiple || factor == 1) add(mask, Operator::maximum, from);
    if (subject.multiple) continue;
    add(mask, Operator::add, from);
    if (catalogue.version < 2 || factor > 1) continue;
    // The result's size is free along what is reduced.
    MatrixType larger = type;
    if (mask != ReduceMask::row) larger.rows *= 2;
    if (mask != ReduceMask::column) larger.columns *= 2;
    add(mask, Operator::minimum, type);
    add(mask, Operator::minimum, larger, "_of_larger");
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
  if (catalogue.offers(Feature::per_element_operations, subject.maintenance1)) {
    catalogue.add("per_element", subject, "position_and_operands", [=](Builder& b) {
      const std::vector parameters{Type::u32, Type::u32, component, component, Type::u32};
      const FunctionId map = b.declare({parameters, mixture(parameters, component)});
      b.store(b.make<op::PerElement>(type, map, sources(b), std::vector{b.number(5)}));
    });
  }
  if (subject.maintenance1) {
    if (!catalogue.offers(Feature::ext_get_coordinate)) return;
    return catalogue.add("components", subject, "coordinates", [=](Builder& b) {
      const std::vector parameters{Type::u32, Type::u32, component, component};
      const FunctionId map = b.declare({parameters, mixture(parameters, component)});
      b.store(b.make<op::PerComponent>(type, map, sources(b), true));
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
  if (has_arithmetic(subject.type.component) && !subject.maintenance1)
    add_arithmetic(catalogue, subject);
  add_conversions(catalogue, subject);
  add_transpositions(catalogue, subject);
  add_reductions(catalogue, subject);
  add_maps(catalogue, subject);
}

}  // namespace coopref::suite
