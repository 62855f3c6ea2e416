// What the public generators draw and print.
#include "coopref/gemm.h"
#include "emulator/numeric/hard_inputs.h"

namespace coopref::core {

std::array<Bytes, 3> hard_operands(std::array<Type, 3> types, std::uint32_t m, std::uint32_t n,
                                   std::uint32_t k, std::uint64_t seed) {
  constexpr std::uint32_t most = 16384;
  if (std::min({m, n, k}) < 1 || std::max({m, n, k}) > most) {
    throw InvalidInput(
        fmt::format("m, n and k are from 1 to {}, not {}, {} and {}", most, m, n, k));
  }
  const MulAddTypes all{types[0], types[1], types[2]};
  check_supported(ExactSum{}, all);
  constexpr auto hardships = all_of<Hardship>();
  auto [a, b, c] = hard_inputs(all, {m, n, k}, hardships[seed % hardships.size()], seed);
  return {std::move(a), std::move(b), std::move(c)};
}

std::string list_nonzero(std::string_view name, const HostMatrix& matrix) {
  const std::size_t size = size_of(matrix.type), columns = matrix.shape.back();
  std::string text;
  for (std::size_t i = 0; i < matrix.bytes.size() / size; ++i) {
    if (const Bits bits = read_bits(&matrix.bytes[i * size], size); bits != 0) {
      text += fmt::format("{}[{}, {}] = {}\n", name, i / columns, i % columns,
                          describe(matrix.type, bits));
    }
  }
  return text;
}

}  // namespace coopref::core
