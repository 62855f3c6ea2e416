// wmma through the toolkit's own C++ interface, in the form that wmma.cuh expects.

#include <mma.h>

namespace nv_wmma = nvcuda::wmma;

// The header's names for a component: in a fragment, and in memory.
template <class InFragment, class InMemory = InFragment>
struct Names {
  using Held = InFragment;
  using Stored = InMemory;
};
template <class T>
struct NamesOf : Names<T> {};
template <>
struct NamesOf<f16> : Names<__half> {};
template <>
struct NamesOf<bf16> : Names<__nv_bfloat16> {};
template <>
struct NamesOf<tf32> : Names<nv_wmma::precision::tf32, float> {};

template <Layout>
struct OrderOf : Names<nv_wmma::row_major> {};
template <>
struct OrderOf<column_major> : Names<nv_wmma::col_major> {};

template <class T, int Rows, int Columns, class Fragment>
struct HeaderOperand {
  using Component = T;
  using Register = Fragment;
  using Stored = typename NamesOf<T>::Stored;
  static constexpr int rows = Rows, columns = Columns, words = 1;
};

template <class Factor, class Sum, int M, int N, int K, Layout a_layout, Layout b_layout>
struct HeaderWmma {
  template <class Use, int Rows, int Columns, Layout layout>
  struct Operand : HeaderOperand<Factor, Rows, Columns,
                                 nv_wmma::fragment<Use, M, N, K, typename NamesOf<Factor>::Held,
                                                   typename OrderOf<layout>::Held>> {
    static void load(typename Operand::Register* x, u8* address, uint stride, Layout) {
      nv_wmma::load_matrix_sync(*x, (const typename Operand::Stored*)address, stride);
    }
  };
  using A = Operand<nv_wmma::matrix_a, M, K, a_layout>;
  using B = Operand<nv_wmma::matrix_b, K, N, b_layout>;

  struct C : HeaderOperand<
                 Sum, M, N,
                 nv_wmma::fragment<nv_wmma::accumulator, M, N, K, typename NamesOf<Sum>::Held>> {
    static auto order(Layout as) {
      return as == row_major ? nv_wmma::mem_row_major : nv_wmma::mem_col_major;
    }
    static void load(typename C::Register* x, u8* address, uint stride, Layout as) {
      nv_wmma::load_matrix_sync(*x, (const typename C::Stored*)address, stride, order(as));
    }
    static void store(const typename C::Register* x, u8* address, uint stride, Layout as) {
      nv_wmma::store_matrix_sync((typename C::Stored*)address, *x, stride, order(as));
    }
  };

  static void run(typename C::Register* c, const typename A::Register* a,
                  const typename B::Register* b) {
    nv_wmma::mma_sync(*c, *a, *b, *c);
  }
};
