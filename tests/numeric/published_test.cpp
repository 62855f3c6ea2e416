// Results that others have published, and that coopref does not distribute: ./dev published FOLDER.
#include <iterator>
#include <sstream>

#include "emulator/profiles/type_text.h"
#include "tests/numeric/recorded_products.h"

namespace coopref {
namespace {

std::filesystem::path published() {
  const char* folder = std::getenv("COOPREF_PUBLISHED");
  if (!folder) throw InvalidInput("COOPREF_PUBLISHED must name the folder of published results");
  return folder;
}

/// The words of each line after the heading.
std::vector<std::vector<std::string>> amd_rows(const std::string& name, std::size_t count) {
  std::istringstream lines(read_file(published() / "amd" / name));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    if (!line.starts_with('#'))
      rows.emplace_back(std::istream_iterator<std::string>(words),
                        std::istream_iterator<std::string>());
  }
  EXPECT_EQ(rows.size(), count);
  return rows;
}

Bits hex(const std::string& word) { return std::stoull(word, nullptr, 16); }

void expect_dot(const std::string& profile, const std::string& a_type, const std::string& b_type,
                const std::vector<Bits>& a_then_b, Bits c, Bits d) {
  const MulAddTypes types = parse_types(a_type + "," + b_type + ",f32");
  const std::size_t k = a_then_b.size() / 2, size = size_of(types.a);
  Bytes operands(2 * k * size), result(4);
  for (std::size_t i = 0; i < 2 * k; ++i) write_bits(&operands[i * size], size, a_then_b[i]);
  write_bits(result.data(), 4, c);
  mul_add(*gemm_form(load_profile(profile), {types}).summation, types,
          {1, 1, static_cast<std::uint32_t>(k)}, std::span(operands).first(k * size),
          std::span(operands).last(k * size), result, result);
  EXPECT_EQ(read_bits(result.data(), 4), d) << profile << fmt::format(" {::x}", a_then_b);
}

TEST(Published, V100ToB200) { expect_sets(published() / "nvidia", 42); }

TEST(Published, Mi300x) {
  for (auto row : amd_rows("cdna3_mfma.txt", 20)) {
    for (const int i : {0, 1}) {
      if (row[i].ends_with('z')) row[i].insert(4, "fnu");
    }
    std::vector<Bits> operands;
    for (std::size_t i = 2; i < row.size() - 2; ++i) {
      const Type type = parse_name<Type>(row[i < row.size() / 2 ? 0 : 1]);
      operands.push_back(from_double(type, to_double(Type::f32, hex(row[i]))));
    }
    expect_dot("cdna3", row[0], row[1], operands, hex(row.end()[-2]), hex(row.back()));
  }
}

TEST(Published, RdnaSingleSteps) {
  for (const auto& row : amd_rows("rdna_dot2.txt", 44)) {
    const Bits a = hex(row[1]), b = hex(row[2]);
    const std::vector<Bits> operands = {a & 0xFFFF, a >> 16, b & 0xFFFF, b >> 16};
    if (row[4] != "-") expect_dot("rdna3", row[0], row[0], operands, hex(row[3]), hex(row[4]));
    expect_dot("rdna4", row[0], row[0], operands, hex(row[3]), hex(row[5]));
  }
}

TEST(Published, Rdna4InBothWaveSizes) {
  for (const auto& row : amd_rows("rdna4_wmma.txt", 10)) {
    std::vector<Bits> operands;
    for (int i = 1; i <= 32; ++i) operands.push_back(hex(row[i]));
    expect_dot("rdna4", row[0], row[0], operands, hex(row[33]), hex(row[34]));
    expect_dot("rdna4-wave64", row[0], row[0], operands, hex(row[33]), hex(row[35]));
  }
}

}  // namespace
}  // namespace coopref
