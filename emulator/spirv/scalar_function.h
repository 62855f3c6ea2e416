// Functions of scalars, applied to all lanes and components. One is written as a lambda over
// integers or doubles, which `on_integers` or `on_floats` makes into a kernel.
#pragma once

#include "emulator/spirv/builder.h"

namespace coopref::spirv {

/// A scalar type, with what the module and the profile ask of it.
struct Number {
  Type format;
  std::uint32_t width;
  bool flush = false;
  Rounding rounding = Rounding::nearest_even;
  bool saturate = false;

  Bits mask() const { return ~Bits{0} >> (64 - width); }
  std::int64_t signed_value(Bits bits) const {
    return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
  }
  void decode(const Bits* bits, double* values, std::uint32_t count) const;
  void encode(const double* values, Bits* bits, std::uint32_t count) const;
};
Number number_of(const Builder& builder, const DataType& type);

struct Batch;
using Kernel = void (*)(Batch&);

struct ScalarFunction {
  Kernel kernel;
  Number from, to;  // of the first operand, and of the result

  /// On one value or two.
  Element operator()(Subgroup& subgroup, const Element& x, const Element& y = {}) const;
};

/// The operands of all lanes, or of one that stands for all.
struct Batch {
  const ScalarFunction& function;
  Subgroup& subgroup;
  std::uint32_t count;
  Mask live;  // the entries that are active and defined; only these can break a rule
  Bits* out;
  std::array<const Bits*, 4> in;
  Mask undefined = 0;  // the entries whose result the kernel leaves undefined

  /// The context, with this entry's lane as its agent.
  Context& context_of(std::uint32_t entry) const {
    if (count > 1) subgroup.act_as(entry);
    return subgroup.context;
  }
};

/// Emits the function for each component. An operand that is a scalar serves them all.
Value compute(Builder& builder, const ScalarFunction& function, const DataType& result,
              const std::vector<Value>& operands);
Value compute(Builder& builder, Kernel kernel, const DataType& result,
              const std::vector<Value>& operands);
/// The values of an instruction's operands from `first` on.
std::vector<Value> operands_of(const Builder& builder, const Instruction& in,
                               std::size_t first = 0);

/// Both readings of an integer's bits.
struct Int {
  Bits u;
  std::int64_t s;
  std::uint32_t width;
};

template <class F, class X>
constexpr std::size_t arity = std::is_invocable_v<F, X>         ? 1
                              : std::is_invocable_v<F, X, X>    ? 2
                              : std::is_invocable_v<F, X, X, X> ? 3
                                                                : 4;

template <std::size_t N, class F, class Operand>
auto call(F f, Operand operand) {
  if constexpr (N == 1) return f(operand(0));
  if constexpr (N == 2) return f(operand(0), operand(1));
  if constexpr (N == 3) return f(operand(0), operand(1), operand(2));
  if constexpr (N == 4) return f(operand(0), operand(1), operand(2), operand(3));
}

/// The result is cut to its type's width. An empty optional makes it undefined.
template <auto F>
void on_integers(Batch& batch) {
  const Number from = batch.function.from;
  const Bits mask = batch.function.to.mask();
  const auto in = batch.in;
  Bits* out = batch.out;
  for (std::uint32_t i = 0, count = batch.count; i < count; ++i) {
    const auto result = call<arity<decltype(F), Int>>(
        F, [&](int k) { return Int{in[k][i], from.signed_value(in[k][i]), from.width}; });
    if constexpr (std::is_integral_v<decltype(result)>) {
      out[i] = static_cast<Bits>(result) & mask;
    } else {
      out[i] = result.value_or(0) & mask;
      batch.undefined |= Mask{!result} << i;
    }
  }
}

/// A double has over twice the digits of f32, so that rounding a sum, product, quotient or root to
/// it first changes no result that is rounded to nearest.
template <auto F>
void on_floats(Batch& batch) {
  constexpr std::size_t operands = arity<decltype(F), double>;
  std::array<std::array<double, max_lanes>, operands> in;
  for (std::size_t k = 0; k < operands; ++k) {
    batch.function.from.decode(batch.in[k], in[k].data(), batch.count);
  }
  const auto result = [&](std::uint32_t i) {
    return call<operands>(F, [&](int k) { return in[k][i]; });
  };
  if constexpr (std::is_same_v<decltype(result(0)), bool>) {
    for (std::uint32_t i = 0; i < batch.count; ++i) batch.out[i] = result(i);
  } else {
    for (std::uint32_t i = 0; i < batch.count; ++i) in[0][i] = result(i);
    batch.function.to.encode(in[0].data(), batch.out, batch.count);
  }
}

// The kernels of instructions that others are made of. Each is null if there is none.
Kernel core_kernel(Op opcode);
enum class Glsl : std::uint32_t;
Kernel extended_kernel(Glsl which);
/// With the instruction's decorations.
std::optional<ScalarFunction> conversion(const Builder& builder, Op opcode, const DataType& from,
                                         const DataType& to);

/// Emits one core instruction whose result has the type of `x`.
Value emit(Builder& builder, Op opcode, const Value& x, const Value& y);
Value emit_conversion(Builder& builder, Op opcode, const Value& x, const DataType& to);
Value emit_dot(Builder& builder, const Value& x, const Value& y);
Value emit_select(Builder& builder, const Value& condition, const Value& yes, const Value& no);
/// The parts, one after another.
Value emit_composite(Builder& builder, const DataType& type, const std::vector<Value>& parts);
/// Notes a sum of floats that a compiler may merge with a product.
void note_contraction(Builder& builder, const Instruction& in);

}  // namespace coopref::spirv
