// Slang's cooperative matrices, over coopref::CoopMat. See docs/reference/cpp-dialects.md.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "coopref/coopmat.h"

namespace coopref::slang {

/// Slang's names for the types.
using uint = std::uint32_t;
using half = f16;
using BFloat16 = bf16;
using FloatE4M3 = e4m3;
using FloatE5M2 = e5m2;
template <class T, std::size_t Length>
using vector = std::array<T, Length>;

/// With SPIR-V's values.
enum class MemoryScope { Workgroup = 2, Subgroup = 3 };
// These three are in the order of coopref's own.
enum class CoopMatMatrixUse { MatrixA, MatrixB, MatrixAccumulator };
enum class CoopMatMatrixLayout { RowMajor, ColumnMajor };
enum class CoopMatClampMode { Undefined, Constant, ClampToEdge, Repeat, RepeatMirrored };

/// A coopref::Buffer as a shader declares it. Use the four names below.
template <class Entry>
class Resource {
  static constexpr bool untyped = std::is_same_v<const Entry, const std::byte>;

 public:
  template <class U>
    requires(untyped || std::is_same_v<const U, const Entry>)
  Resource(const Buffer<U>& buffer) : start_(buffer.address()) {}

  // For coopref's own headers. Offsets count matrix components, even in a byte-address buffer.
  template <class T>
  auto at(uint element) const {
    static_assert(untyped || std::is_same_v<const Entry, const T>,
                  "a structured buffer must hold the matrix's component type");
    using Pointee = std::conditional_t<std::is_const_v<Entry>, const T, T>;
    return start_.template as<Pointee>() + element;
  }

 private:
  Ptr<Entry> start_;
};

/// Kernel parameters, each made from a Buffer.
using ByteAddressBuffer = Resource<const std::byte>;
using RWByteAddressBuffer = Resource<std::byte>;
template <class T>
using StructuredBuffer = Resource<const T>;
template <class T>
using RWStructuredBuffer = Resource<T>;

/// As coopref::TensorLayout, which is the member `native`.
template <uint Dim, CoopMatClampMode Mode = CoopMatClampMode::Undefined>
struct TensorLayout {
  v1::TensorLayout<Dim, static_cast<ClampMode>(Mode)> native;

  [[nodiscard]] TensorLayout BlockSize(auto... sizes) const {
    return {native.block_size(sizes...)};
  }
  [[nodiscard]] TensorLayout Dimension(auto... extents) const {
    return {native.dimension(extents...)};
  }
  [[nodiscard]] TensorLayout Stride(auto... strides) const { return {native.stride(strides...)}; }
  [[nodiscard]] TensorLayout Slice(auto... offsets_and_spans) const {
    return {native.slice(offsets_and_spans...)};
  }
  [[nodiscard]] TensorLayout ClampValue(uint bits) const { return {native.clamp_value(bits)}; }
};

/// As coopref::TensorView. Only the first Dim of p0 to p4 count.
template <uint Dim, bool HasDimensions, uint p0 = 0xff, uint p1 = 0xff, uint p2 = 0xff,
          uint p3 = 0xff, uint p4 = 0xff>
class TensorView {
  static constexpr std::array slots{p0, p1, p2, p3, p4};

  template <std::size_t... I>
  static v1::TensorView<Dim, HasDimensions, slots[I]...> used(std::index_sequence<I...>);

 public:
  decltype(used(std::make_index_sequence<std::min(Dim, 5U)>())) native;

  [[nodiscard]] TensorView Dimension(auto... extents) const {
    return {native.dimension(extents...)};
  }
  [[nodiscard]] TensorView Stride(auto... strides) const { return {native.stride(strides...)}; }
  [[nodiscard]] TensorView Clip(uint row_offset, uint row_span, uint column_offset,
                                uint column_span) const {
    return {native.clip(row_offset, row_span, column_offset, column_span)};
  }
};

/// As coopref::CoopMat, which is the member `native`.
template <Component T, MemoryScope S, uint M, uint N, CoopMatMatrixUse R>
class CoopMat {
  using Layout = CoopMatMatrixLayout;
  template <uint Rows, uint Columns>
  using Accumulator = CoopMat<T, S, Rows, Columns, CoopMatMatrixUse::MatrixAccumulator>;

 public:
  using Native = v1::CoopMat<T, S == MemoryScope::Subgroup ? Scope::subgroup : Scope::workgroup, M,
                             N, static_cast<Use>(R)>;
  Native native;

  /// Undefined; wrapped; filled; converted.
  CoopMat() = default;
  CoopMat(Native matrix) : native(std::move(matrix)) {}
  explicit CoopMat(T value) : native(value) {}
  template <class U, MemoryScope S2, uint M2, uint N2, CoopMatMatrixUse R2>
  explicit CoopMat(const CoopMat<U, S2, M2, N2, R2>& other) : native(other.native) {}

  /// These replace every element.
  void fill(T value) { native = Native(value); }
  void clear() { fill(T{}); }
  void copyFrom(const auto& other) { native = Native(other.native); }
  /// From an accumulator to A or B.
  template <CoopMatMatrixUse To>
  auto convertUse() const {
    return CoopMat<T, S, M, N, To>(*this);
  }

  /// The length is that of a fragment.
  static uint GetLength() { return Native::length(); }
  static constexpr uint GetRowCount() { return M; }
  static constexpr uint GetColumnCount() { return N; }
  uint getCount() const { return GetLength(); }

  // Within each_invocation. The comparisons see the present invocation's components alone.

  auto operator[](uint index) { return native[index]; }
  T operator[](uint index) const { return native[index]; }
  bool equals(const CoopMat& other) const { return components() == other.components(); }
  bool lessThan(const CoopMat& other) const {
    return std::ranges::lexicographical_compare(components(), other.components());
  }
  bool lessThanOrEquals(const CoopMat& other) const { return !other.lessThan(*this); }

  // Strided access. `element` and `stride` count T, but in a groupshared array its own entries.

  template <Layout L, class Entry>
  static CoopMat Load(const Resource<Entry>& buffer, uint element, uint stride) {
    return load(buffer, element, stride, L);
  }
  template <Layout L, class Entry>
  static CoopMat Load(const Ptr<Entry>& pointer, uint element, uint stride) {
    return load(pointer, element, stride, L);
  }
  template <Layout L, class U, std::size_t V>
  static CoopMat Load(const Shared<U, V>& array, uint element, uint stride) {
    return loaded(array + element, stride, static_cast<MemoryLayout>(L));
  }

  template <Layout L, class Entry>
  void Store(const Resource<Entry>& buffer, uint element, uint stride) const {
    store(buffer, element, stride, L);
  }
  template <Layout L, class Entry>
  void Store(const Ptr<Entry>& pointer, uint element, uint stride) const {
    store(pointer, element, stride, L);
  }
  template <Layout L, class U, std::size_t V>
  void Store(const Shared<U, V>& array, uint element, uint stride) const {
    native.store(array + element, stride, static_cast<MemoryLayout>(L));
  }

  // The older spelling, for a buffer, a pointer or a groupshared array, each of T.

  static CoopMat load(const auto& source, uint element, uint stride, Layout matrix_layout) {
    return loaded(at(source, element), stride, static_cast<MemoryLayout>(matrix_layout));
  }
  void store(const auto& target, uint element, uint stride, Layout matrix_layout) const {
    native.store(at(target, element), stride, static_cast<MemoryLayout>(matrix_layout));
  }

  // Tensor access. `element` counts T, even with a decoder, whose records are of type U. Clipped
  // elements are undefined. An axis of 5 is none, and marks a slot as unused.

  template <class U = T, class Entry, uint Dim, CoopMatClampMode Mode>
  static CoopMat Load(const Resource<Entry>& buffer, uint element,
                      const TensorLayout<Dim, Mode>& layout, const auto&... decode) {
    return loaded(at(buffer, element).template as<const U>(), layout.native,
                  by_pointer<U>(decode)...);
  }
  template <class U = T, class Entry, uint Dim, CoopMatClampMode Mode, uint DimView,
            bool HasDimensions, uint p0 = 5, uint p1 = 5, uint p2 = 5, uint p3 = 5, uint p4 = 5>
  static CoopMat Load(const Resource<Entry>& buffer, uint element,
                      const TensorLayout<Dim, Mode>& layout,
                      const TensorView<DimView, HasDimensions, p0, p1, p2, p3, p4>& view,
                      const auto&... decode) {
    return loaded(at(buffer, element).template as<const U>(), layout.native, view.native,
                  by_pointer<U>(decode)...);
  }

  template <class Entry, uint Dim, CoopMatClampMode Mode>
  void Store(const Resource<Entry>& buffer, uint element,
             const TensorLayout<Dim, Mode>& layout) const {
    native.store(at(buffer, element), layout.native);
  }
  template <class Entry, uint Dim, CoopMatClampMode Mode, uint DimView, bool HasDimensions,
            uint p0 = 5, uint p1 = 5, uint p2 = 5, uint p3 = 5, uint p4 = 5>
  void Store(const Resource<Entry>& buffer, uint element, const TensorLayout<Dim, Mode>& layout,
             const TensorView<DimView, HasDimensions, p0, p1, p2, p3, p4>& view) const {
    native.store(at(buffer, element), layout.native, view.native);
  }

  // Arithmetic, element by element.

  CoopMat operator+(const CoopMat& y) const { return apply(std::plus(), y); }
  CoopMat operator-(const CoopMat& y) const { return apply(std::minus(), y); }
  CoopMat operator*(const CoopMat& y) const { return apply(std::multiplies(), y); }
  CoopMat operator/(const CoopMat& y) const { return apply(std::divides(), y); }
  CoopMat operator*(T factor) const { return *this * CoopMat(factor); }
  CoopMat operator-() const { return apply(std::negate()); }
  CoopMat operator%(const CoopMat& y) const {
    if constexpr (core::is_integer(type_for<T>)) {
      return Native(core::apply(core::Arithmetic::remainder, native.value(), y.native.value()));
    } else {
      return native.map([](uint, uint, double a, double b) { return std::fmod(a, b); }, y.native);
    }
  }

  /// Of an accumulator.
  CoopMat<T, S, N, M, CoopMatMatrixUse::MatrixB> Transpose() const { return native.transpose(); }

  /// Each combines elements by `combine(T, T)`, as coopref::CoopMat::reduce does.
  template <uint Columns>
  Accumulator<M, Columns> ReduceRow(const auto& combine) const {
    return native.template reduce<ReduceMask::row, M, Columns>(combine);
  }
  template <uint Rows>
  Accumulator<Rows, N> ReduceColumn(const auto& combine) const {
    return native.template reduce<ReduceMask::column, Rows, N>(combine);
  }
  template <uint Rows, uint Columns>
  Accumulator<Rows, Columns> ReduceRowAndColumn(const auto& combine) const {
    return native.template reduce<ReduceMask::row_and_column, Rows, Columns>(combine);
  }
  Accumulator<M / 2, N / 2> Reduce2x2(const auto& combine) const {
    return native.template reduce<ReduceMask::two_by_two>(combine);
  }

  /// `function(row, column, value)`. For a tuple of matrices, pass the others after it.
  CoopMat MapElement(const auto& function, const auto&... others) const {
    return native.map(function, others.native...);
  }

 private:
  template <class Entry>
  static auto at(const Resource<Entry>& buffer, uint element) {
    return buffer.template at<T>(element);
  }
  template <class Entry>
  static Ptr<Entry> at(const Ptr<Entry>& pointer, uint element) {
    static_assert(std::is_same_v<const Entry, const T>,
                  "this pointer or array must hold the matrix's component type");
    return pointer + element;
  }

  static CoopMat loaded(const auto&... arguments) {
    CoopMat matrix;
    matrix.native.load(arguments...);
    return matrix;
  }

  template <class U>
  static auto by_pointer(const auto& decode) {
    return [&decode](const U& record, const auto& block, const auto& in_block) {
      return decode(&record, block, in_block);
    };
  }

  /// SPIR-V has no bf16 arithmetic, so Slang goes through float, component by component.
  CoopMat apply(auto op, const auto&... others) const {
    if constexpr (type_for<T> == Type::bf16) {
      return native.map([&](uint, uint, auto... x) { return op(static_cast<float>(x)...); },
                        others.native...);
    } else {
      return op(native, others.native...);
    }
  }

  std::vector<double> components() const {
    std::vector<double> all(GetLength());
    for (uint i = 0; i < all.size(); ++i) all[i] = static_cast<double>(native[i]);
    return all;
  }
};

/// The same as CoopMat::Load.
template <class T, MemoryScope S, uint M, uint N, CoopMatMatrixUse R, CoopMatMatrixLayout L>
CoopMat<T, S, M, N, R> coopMatLoad(const auto& source, uint element, uint stride) {
  return CoopMat<T, S, M, N, R>::template Load<L>(source, element, stride);
}

/// A * B + C.
template <class Result, bool Saturating, class C>
C coopMatMulAdd(const auto& a, const auto& b, const C& c) {
  static_assert(std::is_same_v<Result, typename C::Native::value_type>,
                "the result must have C's component type: no profile has another form");
  return mul_add(a.native, b.native, c.native, {.saturating = Saturating});
}

}  // namespace coopref::slang
