// Cooperative matrices, typed. Use them within Emulator::run. See docs/reference/cpp.md.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "coopref/buffer.h"
#include "coopref/emulator.h"
#include "coopref/tensor.h"

// What the members of CoopMat call. Like all of `core`, it is not for users.
namespace coopref::core {

Value filled(const Kind& kind, Bits value);
Value apply(Arithmetic op, const Value& x, const Value& y);
Value negate(const Value& x);
Value scale(const Value& x, Bits factor);
/// Between any two uses, as SYCL allows.
Value convert(const Kind& to, const Value& x, bool saturating = false);
Value bitcast(const Kind& to, const Value& x);
Value transpose(const Kind& to, const Value& x);
Value reduce(const Kind& to, const Value& x, ReduceMask mask, const Combine& combine);
/// The result has the kind of the first operand.
Value map(std::span<const Value> operands, const Map& function);
Value mul_add(const Value& a, const Value& b, const Value& c, bool saturating,
              std::string_view path);

}  // namespace coopref::core

namespace coopref::core {

template <class X>
concept AnyCoopMat = requires(X matrix) { Value{X::kind, matrix.value().state}; };

template <class T>
struct ComponentSlot {
  Value& matrix;
  std::uint32_t invocation, index;

  T get() const { return from_bits<T>(component(matrix, invocation, index)); }
  void set(const T& value) const { set_component(matrix, invocation, index, to_bits(value)); }
};

template <class T, class Record, std::uint32_t Dim, class Function>
Decode erase_decoder(const Function& function) {
  using Coordinates = std::array<std::uint32_t, Dim>;
  using Result = std::invoke_result_t<const Function&, const Record&, Coordinates, Coordinates>;
  constexpr bool scalar = std::is_convertible_v<Result, T>;
  std::uint32_t width = 1;
  if constexpr (!scalar) width = std::tuple_size_v<Result>;
  return {width,
          [&function](const Address& record, Words block, Words in_block, std::span<Bits> out) {
            Coordinates outer, inner;
            for (std::uint32_t axis = 0; axis < Dim; ++axis) {
              outer[axis] = block[axis];
              inner[axis] = in_block[axis];
            }
            const Result result = function(Ptr<const Record>(record)[0], outer, inner);
            if constexpr (scalar) {
              out[0] = to_bits(static_cast<T>(result));
            } else {
              static_assert(std::is_same_v<typename Result::value_type, T>,
                            "a decoder returns the component type, or a std::array of it");
              for (std::size_t i = 0; i < out.size(); ++i) out[i] = to_bits(result[i]);
            }
          }};
}

}  // namespace coopref::core

namespace coopref::inline v1 {

/// Calls `body` for each invocation of the scope in turn. It may index components and memory, but
/// not operate on whole matrices.
inline void each_invocation(const std::function<void()>& body, Scope scope = Scope::subgroup) {
  core::each_invocation(scope, body);
}

/// Within each_invocation, the index of the present one.
inline std::uint32_t invocation() { return core::invocation(); }

/// An M x N matrix: a value that stands for the fragments of all invocations of its scope.
template <Component T, Scope S, std::uint32_t M, std::uint32_t N, Use U>
class CoopMat {
  static_assert(M >= 1 && N >= 1 && M <= 4096 && N <= 4096,
                "a matrix has 1 to 4096 rows and columns");

 public:
  /// The template arguments.
  using value_type = T;
  static constexpr Scope scope = S;
  static constexpr std::uint32_t rows = M, columns = N;
  static constexpr Use use = U;

  /// Every element is undefined.
  CoopMat() = default;
  /// Every element is `value`.
  explicit CoopMat(T value) : value_(core::filled(kind, core::to_bits(value))) {}
  /// Converts the components, or an accumulator's use, or both. With `saturating`, what lies beyond
  /// the range of an 8-bit float becomes its largest value.
  template <core::AnyCoopMat From>
  explicit CoopMat(const From& from, bool saturating = false)
      : value_(core::convert(kind, from.value(), saturating)) {
    static_assert(has_shape_of<From>, "a conversion keeps the scope, the rows and the columns");
    static_assert(From::use == U || From::use == Use::accumulator,
                  "only an accumulator converts to another use");
  }

  // Strided access. The stride counts entries of the pointer's type, and bits move unchanged.

  template <class Entry>
  void load(const Ptr<Entry>& from, std::int64_t stride,
            MemoryLayout layout = MemoryLayout::row_major) {
    value_ = core::load(kind, from.address(), stride, layout);
  }
  template <class Entry>
  void store(const Ptr<Entry>& to, std::int64_t stride,
             MemoryLayout layout = MemoryLayout::row_major) const {
    core::store(value_, writable(to), stride, layout);
  }

  // Tensor access. Clipped elements keep their values. A decoder is called as
  // (const Entry& record, std::array block, std::array in_block) and returns a T; a second one may
  // follow that returns a std::array of 2, 4 or 8 neighbours.

  template <class Entry, std::uint32_t Dim, ClampMode Mode, class... Decoders>
  void load(const Ptr<Entry>& from, const TensorLayout<Dim, Mode>& layout,
            const Decoders&... decoders) {
    load_tensor(from, layout, nullptr, decoders...);
  }
  template <class Entry, std::uint32_t Dim, ClampMode Mode, std::uint32_t ViewDim,
            bool HasDimensions, std::uint32_t... P, class... Decoders>
  void load(const Ptr<Entry>& from, const TensorLayout<Dim, Mode>& layout,
            const TensorView<ViewDim, HasDimensions, P...>& view, const Decoders&... decoders) {
    load_tensor(from, layout, view.template state<Dim>(), decoders...);
  }
  template <class Entry, std::uint32_t Dim, ClampMode Mode>
  void store(const Ptr<Entry>& to, const TensorLayout<Dim, Mode>& layout) const {
    core::store_tensor(value_, writable(to), layout.state(), nullptr);
  }
  template <class Entry, std::uint32_t Dim, ClampMode Mode, std::uint32_t ViewDim,
            bool HasDimensions, std::uint32_t... P>
  void store(const Ptr<Entry>& to, const TensorLayout<Dim, Mode>& layout,
             const TensorView<ViewDim, HasDimensions, P...>& view) const {
    core::store_tensor(value_, writable(to), layout.state(), view.template state<Dim>());
  }

  // Arithmetic, element by element.

  CoopMat operator+(const core::AnyCoopMat auto& y) const { return apply(Op::add, y); }
  CoopMat operator-(const core::AnyCoopMat auto& y) const { return apply(Op::subtract, y); }
  CoopMat operator*(const core::AnyCoopMat auto& y) const { return apply(Op::multiply, y); }
  CoopMat operator/(const core::AnyCoopMat auto& y) const { return apply(Op::divide, y); }
  CoopMat operator-() const { return CoopMat(core::negate(operand())); }
  CoopMat operator*(T factor) const {
    return CoopMat(core::scale(operand(), core::to_bits(factor)));
  }
  friend CoopMat operator*(T factor, const CoopMat& x) { return x * factor; }

  /// The same bits as another integer type of their width.
  template <Component To>
  auto bitcast() const {
    static_assert(
        core::is_integer(type_for<T>) && core::is_integer(type_for<To>) && sizeof(T) == sizeof(To),
        "a bitcast joins integers of one width");
    using Result = CoopMat<To, S, M, N, U>;
    return Result(core::bitcast(Result::kind, value_));
  }

  /// From an accumulator to an N x M matrix of use B.
  auto transpose() const {
    static_assert(U == Use::accumulator, "only an accumulator transposes");
    using Result = CoopMat<T, S, N, M, Use::b>;
    return Result(core::transpose(Result::kind, value_));
  }

  /// Combines each row, each column, all elements or each 2x2 square by `combine(T, T)`. The
  /// value fills the same part of the result.
  template <ReduceMask Mask, std::uint32_t Rows = Mask == ReduceMask::two_by_two ? M / 2 : M,
            std::uint32_t Columns = Mask == ReduceMask::two_by_two ? N / 2 : N>
  auto reduce(const auto& combine) const {
    static_assert(U == Use::accumulator, "only an accumulator reduces");
    static_assert(Mask != ReduceMask::row || Rows == M, "a row reduction keeps the rows");
    static_assert(Mask != ReduceMask::column || Columns == N,
                  "a column reduction keeps the columns");
    static_assert(Mask != ReduceMask::two_by_two || (2 * Rows == M && 2 * Columns == N),
                  "a 2x2 reduction halves the rows and the columns");
    using Result = CoopMat<T, S, Rows, Columns, Use::accumulator>;
    return Result(core::reduce(Result::kind, value_, Mask, [&](core::Bits x, core::Bits y) {
      return core::to_bits(static_cast<T>(combine(core::from_bits<T>(x), core::from_bits<T>(y))));
    }));
  }

  /// Each element becomes `function(row, column, element, the others' elements...)`. It is not
  /// called where one of them is undefined.
  template <core::AnyCoopMat... Others>
  CoopMat map(const auto& function, const Others&... others) const {
    static_assert(((has_shape_of<Others> && Others::use == U) && ...),
                  "the matrices of a map have one scope, shape and use");
    return map_indexed<T, typename Others::value_type...>(
        function, std::array{value_, others.value()...}, std::index_sequence_for<T, Others...>());
  }

  // Fragments. The profile says which element a component is; see docs/explanation/fragments.md.

  /// How many components each invocation holds.
  static std::uint32_t length() { return core::length(kind); }

  /// One of them, to read or write.
  auto component(std::uint32_t invocation, std::uint32_t index) {
    return core::Reference<T, core::ComponentSlot<T>>({value_, invocation, index});
  }
  T component(std::uint32_t invocation, std::uint32_t index) const {
    return core::from_bits<T>(core::component(value_, invocation, index));
  }
  /// Within each_invocation, a component of the present one.
  auto operator[](std::uint32_t index) { return component(core::invocation(), index); }
  T operator[](std::uint32_t index) const { return component(core::invocation(), index); }

  // For coopref's own headers.

  static constexpr core::Kind kind{type_for<T>, S, M, N, U};
  explicit CoopMat(core::Value value) : value_(std::move(value)) {}
  const core::Value& value() const { return value_; }

 private:
  using Op = core::Arithmetic;

  template <class Other>
  static constexpr bool has_shape_of = Other::scope == S && Other::rows == M && Other::columns == N;

  template <class Entry>
  static const core::Address& writable(const Ptr<Entry>& pointer) {
    static_assert(!std::is_const_v<Entry>, "a store needs writable memory");
    return pointer.address();
  }

  const core::Value& operand() const {
    constexpr Type type = type_for<T>;
    static_assert(
        core::is_integer(type) || type == Type::f16 || type == Type::f32 || type == Type::f64,
        "bf16, tf32 and the narrow floats have no element-wise arithmetic; convert them first");
    return value_;
  }

  template <class Y>
  CoopMat apply(Op op, const Y& y) const {
    static_assert(std::is_same_v<Y, CoopMat>,
                  "element-wise arithmetic needs matrices of one type, scope, shape and use");
    return CoopMat(core::apply(op, operand(), y.value()));
  }

  template <class Entry, std::uint32_t Dim, ClampMode Mode, class... Decoders>
  void load_tensor(const Ptr<Entry>& from, const TensorLayout<Dim, Mode>& layout,
                   const core::View& view, const Decoders&... decoders) {
    static_assert(sizeof...(Decoders) <= 2, "a load has at most a scalar and a vector decoder");
    const std::array<core::Decode, sizeof...(Decoders)> erased{
        core::erase_decoder<T, Entry, Dim>(decoders)...};
    value_ = core::load_tensor(value_, from.address(), layout.state(), view, erased);
  }

  template <class... Types, std::size_t... I>
  static CoopMat map_indexed(const auto& function, std::span<const core::Value> operands,
                             std::index_sequence<I...>) {
    return CoopMat(core::map(
        operands, [&](std::uint32_t row, std::uint32_t column, std::span<const core::Bits> bits) {
          return core::to_bits(
              static_cast<T>(function(row, column, core::from_bits<Types>(bits[I])...)));
        }));
  }

  core::Value value_{kind};
};

/// Which of the profile's forms a multiply-add takes.
struct MulAddOptions {
  bool saturating = false;  // for integers
  std::string_view path{};  // such as "mma" or "wgmma"; by default the first form that fits
};

/// A * B + C, with the bits of the profile's matrix unit.
template <core::AnyCoopMat A, core::AnyCoopMat B, core::AnyCoopMat C>
C mul_add(const A& a, const B& b, const C& c, const MulAddOptions& options = {}) {
  static_assert(A::use == Use::a && B::use == Use::b && C::use == Use::accumulator,
                "a multiply-add takes matrices of use A, B and accumulator, in this order");
  static_assert(A::scope == C::scope && B::scope == C::scope, "A, B and C must have one scope");
  static_assert(A::columns == B::rows, "A must have as many columns as B has rows");
  static_assert(A::rows == C::rows && B::columns == C::columns,
                "C must have the rows of A and the columns of B");
  constexpr bool integers = core::is_integer(C::kind.component);
  static_assert(core::is_integer(A::kind.component) == integers &&
                    core::is_integer(B::kind.component) == integers,
                "A, B and C must be all floats or all integers");
  return C(core::mul_add(a.value(), b.value(), c.value(), options.saturating, options.path));
}

}  // namespace coopref::inline v1
