// Short ways to write a case by hand.
#pragma once

#include "emulator/program/case.h"
#include "emulator/program/validate.h"

namespace coopref {

inline constexpr ArrayId a0{0}, a1{1}, a2{2};
inline constexpr MatrixId m0{0}, m1{1}, m2{2};

/// Its buffers start as zeros.
inline Case make_case(const Launch& launch, std::vector<Array> arrays,
                      const std::vector<MatrixType>& matrices, Block body) {
  Case test{{.arrays = std::move(arrays), .body = std::move(body)}, launch};
  for (const MatrixType& type : matrices) test.program.matrices.push_back({type});
  for (const Array& array : test.program.arrays) {
    test.inputs.emplace_back(array.storage == Storage::buffer ? array.size() : 0);
  }
  validate(test);
  return test;
}

inline op::Load load_rows(MatrixId result, ArrayId array, std::uint32_t stride,
                          Expr element = expr::u32(0)) {
  return {result, array, std::move(element), expr::u32(stride), MemoryLayout::row_major};
}

inline op::Store store_rows(MatrixId source, ArrayId array, std::uint32_t stride,
                            Expr element = expr::u32(0)) {
  return {source, array, std::move(element), expr::u32(stride), MemoryLayout::row_major};
}

}  // namespace coopref
