// Multiply-add.
#include "conformance/suite/catalogue.h"
#include "emulator/matrix/exactness.h"

namespace coopref::suite {
namespace {

struct Product {
  Form form;
  Values factors, addend;

  MatrixId load(Builder& b, Use use, const Placement& placement = {}) const {
    return b.load(form.operand(use), use == Use::accumulator ? addend : factors, placement);
  }

  /// Vulkan has one path, which a device's profile may know by the name of its instruction.
  op::MulAdd statement(MatrixId d, const std::array<MatrixId, 3>& operands) const {
    return {d,           operands[0],     operands[1],
            operands[2], form.saturating, form.path == "vulkan" ? "" : form.path};
  }

  MatrixId multiply(Builder& b, const std::function<MatrixId(Use)>& operand) const {
    const std::array operands{operand(Use::a), operand(Use::b), operand(Use::accumulator)};
    const MatrixId d = b.declare(form.operand(Use::accumulator));
    b.emit(statement(d, operands));
    return d;
  }

  void write(Builder& b, const std::function<MatrixId(Use)>& operand) const {
    b.store(multiply(b, operand));
  }

  void write(Builder& b, const Placement& placement = {}) const {
    write(b, [&](Use use) { return load(b, use, placement); });
  }
};

/// With values that have one right answer.
Product portable(const Form& form) {
  if (form.saturating) {
    // Only the addition of C may overflow before it saturates.
    const Bits room = format_of(form.types.accumulator).mask() / 2 / form.shape.k;
    std::uint32_t largest = 7;
    while (Bits{largest} * largest > room) --largest;
    return {form, whole(largest), {Values::Kind::extreme, 200}};
  }
  if (!is_float(form.types.accumulator)) return {form};
  const int digits = summed_digits(form.types);
  return {form,
          whole(digits > 14  ? 7
                : digits > 8 ? 3
                             : 1),
          whole(digits > 14  ? 20000
                : digits > 8 ? 60
                             : 7)};
}

/// Whether a product of zeros and ones has the shape of A, and stays exact as the A of another.
bool can_chain(const Form& form) {
  const std::uint32_t largest = form.shape.k + 1;
  if (form.shape.n != form.shape.k || form.saturating) return false;
  return !is_float(form.types.a) ||
         (largest <= power_of_two(format_of(form.types.a).fraction_bits + 1) &&
          largest * largest <= power_of_two(summed_digits(form.types)));
}

}  // namespace

void add_products(Catalogue& catalogue, const Form& form, const Launch& launch, bool multiple) {
  const auto [m, n, k] = form.shape;
  const std::string family =
      fmt::format("mul_add.{}.{}_{}_{}_{}_{}x{}x{}{}", scope_name(form.scope, launch),
                  word(form.path), form.types.a, form.types.b, form.types.accumulator, m, n, k,
                  form.saturating ? "_saturating" : "");
  const auto add = [&](std::string_view variant, Catalogue::Write write) {
    catalogue.add(fmt::format("{}.{}", family, variant), launch, std::move(write));
  };
  const Product product = portable(form);
  add("row_major", [=](Builder& b) { product.write(b); });
  if (is_float(form.types.accumulator)) {
    // These run only where a profile has the device's rule.
    add("inexact", [=](Builder& b) {
      Product{form, {Values::Kind::near_one}, {Values::Kind::near_one}}.write(b);
    });
    if (!multiple) add("any_bits", [=](Builder& b) { Product{form}.write(b); });
  }
  if (multiple) return;

  add("column_major",
      [=](Builder& b) { product.write(b, {.layout = MemoryLayout::column_major}); });
  add("shared", [=](Builder& b) { product.write(b, {.storage = Storage::shared}); });
  for (const Use constant : all_of<Use>()) {
    add(fmt::format("constant_{}", "abc"[static_cast<int>(constant)]), [=](Builder& b) {
      product.write(b, [&](Use use) {
        const MatrixType type = form.operand(use);
        return use == constant ? b.make<op::Fill>(type, b.small(type.component, 2))
                               : product.load(b, use);
      });
    });
  }
  add("loop", [=](Builder& b) {
    b.spelling = ConstantKind::runtime;
    b.launch().workgroups = 2;
    if (form.scope == Scope::subgroup) b.launch().subgroups = 2;
    const MatrixId sum = product.load(b, Use::accumulator);
    b.loop(3, [&] {
      b.emit(product.statement(sum, {product.load(b, Use::a), product.load(b, Use::b), sum}));
    });
    b.store(sum);
  });
  if (catalogue.version < 2 || !can_chain(form)) return;
  // As in attention, a result becomes the next A without passing through memory.
  for (const bool maintenance1 : {false, true}) {
    if (!catalogue.offers(Feature::conversions, maintenance1)) continue;
    add(maintenance1 ? "chained_ext" : "chained", [=](Builder& b) {
      b.program().maintenance1 = maintenance1;
      const Product small{form, whole(1), whole(1)};
      const MatrixId first = small.multiply(b, [&](Use use) { return small.load(b, use); });
      small.write(b, [&](Use use) {
        return use == Use::a ? b.make<op::Convert>(form.operand(use), first) : small.load(b, use);
      });
    });
  }
}

}  // namespace coopref::suite
