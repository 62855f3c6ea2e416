// SYCL's joint_matrix (sycl_ext_oneapi_matrix), over CoopMat. See docs/reference/cpp-dialects.md.
#pragma once

#include "coopref/coopmat.h"

// NOLINTBEGIN(readability-identifier-naming): the names are SYCL's.
namespace coopref::sycl {

/// SYCL's names for the formats.
using half = f16;
using bfloat16 = bf16;
namespace precision {
using tf32 = v1::tf32;
}

/// It holds nothing: Emulator::run says which device this is.
struct sub_group {};

// In the order of Use and MemoryLayout.
enum class use { a, b, accumulator };
enum class layout { row_major, col_major, dynamic };

/// A matrix of subgroup scope. `native` is the coopref::CoopMat.
template <class Group, class T, use U, std::size_t Rows, std::size_t Cols,
          layout L = layout::dynamic>
struct joint_matrix {
  static_assert(std::is_same_v<Group, sub_group>, "the group of a joint_matrix is a sub_group");
  static_assert((L == layout::dynamic) == (U == use::accumulator),
                "A and B name their layout, and an accumulator's is dynamic");

  using storage_type = std::conditional_t<std::is_same_v<T, tf32>, float, T>;
  static constexpr layout fixed_layout = L;  // for coopref's own headers

  CoopMat<T, Scope::subgroup, Rows, Cols, static_cast<Use>(U)> native;
};

namespace detail {

inline MemoryLayout memory_layout(layout order) {
  if (order == layout::dynamic) throw InvalidInput("layout must be row_major or col_major");
  return static_cast<MemoryLayout>(order);
}

/// On NVIDIA's GPUs, SYCL compiles to wmma.
template <class A, class B, class C>
C mad(const A& a, const B& b, const C& c) {
  return mul_add(a, b, c, {.path = core::wmma_path(A::kind.component)});
}

}  // namespace detail

/// Sets every element.
template <class Matrix>
void joint_matrix_fill(sub_group, Matrix& m, const typename Matrix::storage_type& value) {
  m.native = decltype(m.native)(value);
}

/// Loads A or B. The stride counts elements.
template <class Matrix>
void joint_matrix_load(sub_group, Matrix& m, const Ptr<const typename Matrix::storage_type>& from,
                       std::size_t stride) {
  static_assert(Matrix::fixed_layout != layout::dynamic, "loading an accumulator needs a layout");
  m.native.load(from, stride, detail::memory_layout(Matrix::fixed_layout));
}

/// Loads an accumulator.
template <class Matrix>
void joint_matrix_load(sub_group, Matrix& m, const Ptr<const typename Matrix::storage_type>& from,
                       std::size_t stride, layout order) {
  static_assert(Matrix::fixed_layout == layout::dynamic,
                "A and B take their layout from their type");
  m.native.load(from, stride, detail::memory_layout(order));
}

/// Stores an accumulator.
template <class Matrix>
void joint_matrix_store(sub_group, const Matrix& m, const Ptr<typename Matrix::storage_type>& to,
                        std::size_t stride, layout order) {
  static_assert(Matrix::fixed_layout == layout::dynamic, "SYCL stores accumulators only");
  m.native.store(to, stride, detail::memory_layout(order));
}

/// Calls `function(T&)` once for each element.
template <class Matrix>
void joint_matrix_apply(sub_group, Matrix& m, auto&& function) {
  m.native = m.native.map([&](std::uint32_t, std::uint32_t, typename Matrix::storage_type value) {
    function(value);
    return value;
  });
}

/// The source comes first. Type, use and layout may all change.
template <class Source, class Destination>
void joint_matrix_copy(sub_group, const Source& source, Destination& destination) {
  using From = decltype(source.native);
  using To = decltype(destination.native);
  static_assert(From::rows == To::rows && From::columns == To::columns,
                "a copy keeps the rows and the columns");
  destination.native = To(core::convert(To::kind, source.native.value()));
}

/// The result comes first, and may be C.
template <class D, class A, class B, class C>
void joint_matrix_mad(sub_group, D& d, const A& a, const B& b, const C& c) {
  static_assert(std::is_same_v<D, C>, "D must have C's type: no profile has another form");
  d.native = detail::mad(a.native, b.native, c.native);
}

/// To nearest, ties to even.
inline float round_to_tf32(float value) {
  return core::from_bits<float>(core::encode(Type::tf32, value));
}

/// The first form, which was for CUDA alone. Every matrix names its layout.
namespace legacy {

using sycl::half;
using sycl::sub_group;

/// In the order of Use and MemoryLayout.
enum class matrix_use { a, b, accumulator };
enum class matrix_layout { row_major, col_major };

/// A matrix of subgroup scope.
template <class T, matrix_use U, std::size_t Rows, std::size_t Cols,
          matrix_layout L = matrix_layout::row_major, class Group = sub_group>
struct joint_matrix {
  /// The matrix, in which uint16_t means bf16. Within each_invocation, data[i] is a component.
  CoopMat<std::conditional_t<std::is_same_v<T, std::uint16_t>, bf16, T>, Scope::subgroup, Rows,
          Cols, static_cast<Use>(U)>
      data;
};

namespace detail {

/// Note the order M, K, N.
template <class T1, class T2, std::size_t M, std::size_t K, std::size_t N, matrix_layout LayoutA,
          matrix_layout LayoutB, matrix_layout LayoutC>
struct joint_matrix_mad_impl {
  using Accumulator = joint_matrix<T2, matrix_use::accumulator, M, N, LayoutC>;

  Accumulator mad(const joint_matrix<T1, matrix_use::a, M, K, LayoutA>& a,
                  const joint_matrix<T1, matrix_use::b, K, N, LayoutB>& b,
                  const Accumulator& c) const {
    return {sycl::detail::mad(a.data, b.data, c.data)};
  }
};

}  // namespace detail

/// The stride counts elements.
template <class T, matrix_use U, std::size_t Rows, std::size_t Cols, matrix_layout L>
void joint_matrix_load(sub_group, joint_matrix<T, U, Rows, Cols, L>& m,
                       const std::type_identity_t<Ptr<const T>>& from, std::size_t stride) {
  m.data.load(from, stride, static_cast<MemoryLayout>(L));
}

/// Accumulators only.
template <class T, matrix_use U, std::size_t Rows, std::size_t Cols, matrix_layout L>
void joint_matrix_store(sub_group, const joint_matrix<T, U, Rows, Cols, L>& m,
                        const std::type_identity_t<Ptr<T>>& to, std::size_t stride) {
  static_assert(U == matrix_use::accumulator, "SYCL stores accumulators only");
  m.data.store(to, stride, static_cast<MemoryLayout>(L));
}

/// Returns D.
template <class T1, class T2, std::size_t M, std::size_t K, std::size_t N, matrix_layout LayoutA,
          matrix_layout LayoutB, matrix_layout LayoutC>
auto joint_matrix_mad(sub_group, const joint_matrix<T1, matrix_use::a, M, K, LayoutA>& a,
                      const joint_matrix<T1, matrix_use::b, K, N, LayoutB>& b,
                      const joint_matrix<T2, matrix_use::accumulator, M, N, LayoutC>& c) {
  return detail::joint_matrix_mad_impl<T1, T2, M, K, N, LayoutA, LayoutB, LayoutC>{}.mad(a, b, c);
}

}  // namespace legacy
}  // namespace coopref::sycl
// NOLINTEND(readability-identifier-naming)
