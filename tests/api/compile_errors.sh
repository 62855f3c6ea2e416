#!/usr/bin/env bash
# Each misuse must fail to compile, with the message on its line.
# usage: compile_errors.sh COMPILER INCLUDE_FOLDER
set -euo pipefail

source=$(
  cat <<'END'
#include "coopref/slang.h"
#include "coopref/sycl.h"
#include "coopref/wmma.h"
using namespace coopref;
using enum Use;
template <Use U, unsigned M = 16, unsigned N = 16, class T = f16, Scope S = Scope::subgroup>
using Mat = CoopMat<T, S, M, N, U>;
using C = Mat<accumulator>;
using SlangC = slang::CoopMat<float, slang::MemoryScope::Subgroup, 16, 16, slang::CoopMatMatrixUse::MatrixAccumulator>;
constexpr auto by_rows = slang::CoopMatMatrixLayout::RowMajor;
const auto sum = std::plus();
void misuse(Ptr<f16> p, Ptr<const f16> read_only, slang::RWStructuredBuffer<int> ints) {
  mul_add(Mat<b>(), Mat<a>(), C()); // of use A, B and accumulator, in this order
  mul_add(Mat<a, 16, 32>(), Mat<b>(), C()); // A must have as many columns as B has rows
  mul_add(Mat<a, 32>(), Mat<b>(), C()); // C must have the rows of A and the columns of B
  mul_add(Mat<a, 16, 16, f16, Scope::workgroup>(), Mat<b>(), C()); // must have one scope
  mul_add(Mat<a, 16, 16, std::int8_t>(), Mat<b>(), C()); // all floats or all integers
  Mat<a>() + Mat<b>(); // needs matrices of one type, scope, shape and use
  -Mat<a, 16, 16, bf16>(); // have no element-wise arithmetic
  C{Mat<a>()}; // only an accumulator converts to another use
  C{Mat<accumulator, 8>()}; // a conversion keeps the scope, the rows and the columns
  C().bitcast<std::uint16_t>(); // a bitcast joins integers of one width
  Mat<a>().transpose(); // only an accumulator transposes
  Mat<a>().reduce<ReduceMask::row>(sum); // only an accumulator reduces
  C().reduce<ReduceMask::row, 8>(sum); // a row reduction keeps the rows
  C().reduce<ReduceMask::column, 16, 8>(sum); // a column reduction keeps the columns
  C().reduce<ReduceMask::two_by_two, 8, 16>(sum); // a 2x2 reduction halves
  C().map([](auto...) { return 0; }, Mat<a>()); // the matrices of a map have one
  C().store(read_only, 16); // a store needs writable memory
  TensorLayout<6>(); // a tensor layout has 1 to 5 dimensions
  (void)TensorLayout<2>().dimension(4); // give one value for each axis
  TensorView<2, false, 1, 1>(); // names each of its axes once
  C().load(p, TensorLayout<2>(), TensorView<1, false, 0>()); // must have the layout's rank
  SlangC().Store<by_rows>(ints, 0, 16); // a structured buffer must hold the matrix's component
  SlangC().Store<by_rows>(p, 0, 16); // this pointer or array must hold the matrix's component
  wmma::fragment<wmma::matrix_a, 16, 16, 16, f16>(); // matrix_a and matrix_b name their layout
  sycl::joint_matrix<sycl::sub_group, f16, sycl::use::a, 16, 16>(); // A and B name their layout
}
END
)

errors=$("$1" -std=c++20 -fsyntax-only -I"$2" -x c++ - <<<"$source" 2>&1 | grep 'error: ' || true)
status=0
while read -r message; do
  grep -qF -- "$message" <<<"$errors" || { echo "no error says: $message"; status=1; }
done < <(sed -n 's|.*; // ||p' <<<"$source")
exit $status
