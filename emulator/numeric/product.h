// A multiply-add on parts of larger arrays: what the vector kernels are given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "emulator/numeric/mul_add.h"
#include "emulator/numeric/scale.h"

namespace coopref {

/// Row-major raw bits.
template <class Byte>
struct Strided {
  Byte* data = nullptr;
  std::size_t columns = 0;  // of the whole array
  std::uint32_t size = 1;   // bytes of an element

  Byte* at(std::size_t row, std::size_t column) const {
    return data + (row * columns + column) * size;
  }
  /// The part that starts at this element. An absent array stays absent.
  Strided from(std::size_t row, std::size_t column) const {
    return {data ? at(row, column) : nullptr, columns, size};
  }
};

struct Product {
  MulAddTypes types;
  std::size_t m, n, k;
  Strided<const std::uint8_t> a, b;
  Strided<const std::uint8_t> c;  // absent means +0
  Strided<std::uint8_t> d;        // may be c
  std::optional<Type> d_type;     // f32, to widen the results of a narrower accumulator
  std::optional<Scaling> scaling;
  Strided<const std::uint8_t> a_scales, b_scales;  // M x K/size and K/size x N
  /// If A is sparse: M x K bytes, 1 for each element that takes part and 0 for the others.
  Strided<const std::uint8_t> kept;

  /// At most `rows` x `columns` results, from this one on.
  Product results(std::size_t row, std::size_t column, std::size_t rows, std::size_t columns) const;
  /// At most `count` products of each result, from `first` on.
  Product terms(std::size_t first, std::size_t count) const;
};

/// Computes D on the calling thread. The rule must be defined for the types.
void multiply(const Summation& summation, const Product& product);

}  // namespace coopref
