#include "emulator/explain/excerpt.h"

#include <algorithm>

namespace coopref {
namespace {

Excerpt::Indices evenly_spread(std::size_t extent, std::size_t most) {
  Excerpt::Indices indices(std::min(extent, most));
  for (std::size_t i = 1; i < indices.size(); ++i)
    indices[i] = i * (extent - 1) / (indices.size() - 1);
  return indices;
}

}  // namespace

Excerpt::Excerpt(const Gemm& gemm, const Observed& observed, std::size_t batch, const Indices& rows,
                 const Indices& columns) {
  // Without indices, an extent stays whole.
  const auto pick = [&](ArrayView& array, Type type, const Indices* down, const Indices* across) {
    const std::size_t height = array.shape.end()[-2], width = array.shape.back();
    const auto from = Strided<const std::uint8_t>{array.bytes.data(), width, size_of(type)}.from(
        array.shape.size() == 3 ? batch * height : 0, 0);
    array.shape = {down ? down->size() : height, across ? across->size() : width};
    Bytes& bytes = arrays_.emplace_back(array.shape[0] * array.shape[1] * from.size);
    const Strided<std::uint8_t> to{bytes.data(), array.shape[1], from.size};
    for (std::size_t i = 0; i < array.shape[0]; ++i) {
      for (std::size_t j = 0; j < array.shape[1]; ++j) {
        write_bits(to.at(i, j), to.size,
                   read_bits(from.at(down ? (*down)[i] : i, across ? (*across)[j] : j), to.size));
      }
    }
    array.bytes = bytes;
  };
  GemmOperands operands = gemm.operands();
  auto& [types, a, b, c, scales, epilogue, kept] = operands;
  pick(a, types.a, &rows, nullptr);
  if (kept) pick(*kept, Type::u8, &rows, nullptr);
  pick(b, types.b, nullptr, &columns);
  if (c) pick(*c, types.accumulator, &rows, &columns);
  if (scales) pick(scales->a, Type::u8, &rows, nullptr);
  if (scales) pick(scales->b, Type::u8, nullptr, &columns);
  if (epilogue && epilogue->c) pick(epilogue->c->array, epilogue->c->type, &rows, &columns);
  if (epilogue && epilogue->bias)
    pick(epilogue->bias->array, epilogue->bias->type, nullptr, &columns);
  gemm_.emplace(std::move(operands));

  ArrayView got{gemm.result_shape(), observed.bytes};
  pick(got, observed.type, &rows, &columns);
  observed_ = {observed.type, got.bytes};
}

Excerpt Excerpt::spread(const Gemm& gemm, const Observed& observed, std::size_t size) {
  const Product product = gemm.product(0);
  return {gemm, observed, 0, evenly_spread(product.m, size), evenly_spread(product.n, size)};
}

Excerpt Excerpt::around(const Gemm& gemm, const Observed& observed,
                        const std::vector<Position>& elements) {
  constexpr std::size_t most_rows = 4, most_columns = 16;
  const std::size_t batch = elements[0].batch;
  Indices rows, columns;
  const auto has = [](const Indices& indices, std::size_t index) {
    return std::ranges::count(indices, index) > 0;
  };
  for (const Position& at : elements) {
    if (at.batch != batch || (!has(rows, at.row) && rows.size() == most_rows)) break;
    if (!has(rows, at.row)) rows.push_back(at.row);
    if (!has(columns, at.column) && columns.size() < most_columns) columns.push_back(at.column);
  }
  // A whole tile is quicker than a part of one.
  const Product product = gemm.product(batch);
  for (std::size_t i = 0; rows.size() < most_rows; ++i) rows.push_back(i % product.m);
  for (std::size_t j = 0; columns.size() < most_columns; ++j) columns.push_back(j % product.n);
  return {gemm, observed, batch, rows, columns};
}

}  // namespace coopref
