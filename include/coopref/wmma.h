// CUDA's nvcuda::wmma, over coopref::CoopMat. See docs/reference/cpp-dialects.md.
#pragma once

#include <bit>
#include <cmath>

#include "coopref/coopmat.h"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
namespace coopref::wmma {

/// Tags for a fragment's use and layout.
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };  // in the order of MemoryLayout

namespace precision {
/// As a fragment's type. Its elements are stored as floats.
using tf32 = v1::tf32;
}  // namespace precision

/// All three uses carry the whole multiply-add's M, N and K.
template <class Role, int M, int N, int K, class T, class Layout = void>
struct fragment {
  // For coopref's own headers.
  static constexpr Use use = std::is_same_v<Role, matrix_a>   ? Use::a
                             : std::is_same_v<Role, matrix_b> ? Use::b
                                                              : Use::accumulator;
  static_assert(std::is_void_v<Layout> == (use == Use::accumulator),
                "matrix_a and matrix_b name their layout, and an accumulator names none");

  using element_type = T;
  using storage_element_type = std::conditional_t<std::is_same_v<T, tf32>, float, T>;

  /// The matrix. Within each_invocation, x[i] is a component.
  CoopMat<T, Scope::subgroup, use == Use::b ? K : M, use == Use::a ? K : N, use> x;
  static constexpr int num_elements = decltype(x)::rows * decltype(x)::columns / 32;

  using pointer = Ptr<storage_element_type>;
  using const_pointer = Ptr<const storage_element_type>;
};

/// Sets every element.
template <class Fragment>
void fill_fragment(Fragment& f, const typename Fragment::storage_element_type& value) {
  f.x = decltype(f.x)(value);
}

/// Loads A or B. `ldm` counts elements.
template <class Role, int M, int N, int K, class T, class Layout>
void load_matrix_sync(fragment<Role, M, N, K, T, Layout>& f,
                      const typename fragment<Role, M, N, K, T, Layout>::const_pointer& from,
                      unsigned ldm) {
  static_assert(!std::is_void_v<Layout>, "loading an accumulator needs a layout");
  core::check_wmma_alignment(from.address(), ldm);
  f.x.load(
      from, ldm,
      std::is_same_v<Layout, row_major> ? MemoryLayout::row_major : MemoryLayout::column_major);
}

/// Loads an accumulator.
template <class Fragment>
void load_matrix_sync(Fragment& f, const typename Fragment::const_pointer& from, unsigned ldm,
                      layout_t layout) {
  static_assert(Fragment::use == Use::accumulator, "A and B take their layout from their type");
  core::check_wmma_alignment(from.address(), ldm);
  f.x.load(from, ldm, static_cast<MemoryLayout>(layout));
}

/// Stores an accumulator.
template <class Fragment>
void store_matrix_sync(const typename Fragment::pointer& to, const Fragment& f, unsigned ldm,
                       layout_t layout) {
  static_assert(Fragment::use == Use::accumulator, "wmma stores accumulators only");
  core::check_wmma_alignment(to.address(), ldm);
  f.x.store(to, ldm, static_cast<MemoryLayout>(layout));
}

/// D = A * B + C. `satf` saturates integers.
template <class D, class A, class B, class C>
void mma_sync(D& d, const A& a, const B& b, const C& c, bool satf = false) {
  static_assert(std::is_same_v<D, C>, "D must have C's type: no profile has another form");
  d.x = mul_add(a.x, b.x, c.x, {satf, core::wmma_path(a.x.kind.component)});
}

/// CUDA's __float_to_tf32, which rounds ties away from zero.
inline float float_to_tf32(float value) {
  if (std::isnan(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000) & ~0x1FFFU);
}

}  // namespace coopref::wmma
// NOLINTEND(readability-identifier-naming)
