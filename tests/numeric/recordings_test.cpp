// Results of real GPUs. tests/recordings has a selection; the full sets, and those that others have
// published, are read from ../shared/recordings where that exists.
#include <iterator>
#include <sstream>

#include <nlohmann/json.hpp>

#include "emulator/numeric/gemm.h"
#include "emulator/profiles/gemm_form.h"
#include "emulator/profiles/profile_json.h"
#include "emulator/profiles/type_text.h"
#include "emulator/support/files.h"
#include "emulator/support/npy.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

using Path = std::filesystem::path;

const Path selection = COOPREF_TESTS_DIR "/recordings";
const Path archive = COOPREF_TESTS_DIR "/../../shared/recordings";

/// For f64, the rule does not say which NaN comes out.
Bytes with_one_nan(Bytes doubles) {
  for (std::size_t at = 0; at < doubles.size(); at += 8) {
    write_bits(&doubles[at], 8,
               from_double(Type::f64, to_double(Type::f64, read_bits(&doubles[at], 8))));
  }
  return doubles;
}

void expect_sets(const Path& folder, std::size_t count) {
  const Json index = parse_json(read_file(folder / "index.json"), "index.json");
  EXPECT_EQ(index.size(), count);
  for (JsonReader entry : JsonReader(index, "index.json").items()) {
    const Path set = folder / entry.get<std::string>("set");
    const auto listed = entry.get<std::vector<Type>>("types");
    const MulAddTypes types{listed[0], listed[1], listed[2]};
    const NpyArray a = read_npy(set / "A.npy"), b = read_npy(set / "B.npy");
    GemmOperands operands{types, {a.shape, a.bytes}, {b.shape, b.bytes}};
    NpyArray c;
    GemmSettings options;
    if (auto given = entry.find("options")) {
      options.result_type = given->get("result_type", types.accumulator);
      options.order = {given->get("split_k_size", a.shape.back()),
                       given->get("promote_every", a.shape.back())};
    } else {
      c = read_npy(set / "C.npy");
      operands.c = {c.shape, c.bytes};
    }
    const Form form = gemm_form(load_profile(entry.get<std::string>("profile")), {types});
    const Bytes d = read_npy(set / entry.get<std::string>("result", "D.npy")).bytes;
    EXPECT_TRUE(same_bits(options.result_type.value_or(types.accumulator),
                          Gemm(operands).compute(*form.summation, options),
                          types.accumulator == Type::f64 ? with_one_nan(d) : d))
        << set;
  }
}

TEST(Recordings, H200Instructions) { expect_sets(selection / "muladd", 29); }
TEST(Recordings, H200Cublas) { expect_sets(selection / "gemm", 7); }

class AllRecordings : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(archive)) GTEST_SKIP() << archive << " is absent: it is not part of the repository";
  }

  /// The words of each line after the heading.
  static std::vector<std::vector<std::string>> amd_rows(const std::string& name,
                                                        std::size_t count) {
    std::istringstream lines(read_file(archive / "published/amd" / name));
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

  static Bits hex(const std::string& word) { return std::stoull(word, nullptr, 16); }

  static void expect_dot(const std::string& profile, const std::string& a_type,
                         const std::string& b_type, const std::vector<Bits>& a_then_b, Bits c,
                         Bits d) {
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
};

TEST_F(AllRecordings, H200Instructions) { expect_sets(archive / "muladd", 29); }
TEST_F(AllRecordings, H200Cublas) { expect_sets(archive / "gemm", 7); }
TEST_F(AllRecordings, V100ToB200) { expect_sets(archive / "published/nvidia", 42); }

TEST_F(AllRecordings, Mi300x) {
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

TEST_F(AllRecordings, RdnaSingleSteps) {
  for (const auto& row : amd_rows("rdna_dot2.txt", 44)) {
    const Bits a = hex(row[1]), b = hex(row[2]);
    const std::vector<Bits> operands = {a & 0xFFFF, a >> 16, b & 0xFFFF, b >> 16};
    if (row[4] != "-") expect_dot("rdna3", row[0], row[0], operands, hex(row[3]), hex(row[4]));
    expect_dot("rdna4", row[0], row[0], operands, hex(row[3]), hex(row[5]));
  }
}

TEST_F(AllRecordings, Rdna4InBothWaveSizes) {
  for (const auto& row : amd_rows("rdna4_wmma.txt", 10)) {
    std::vector<Bits> operands;
    for (int i = 1; i <= 32; ++i) operands.push_back(hex(row[i]));
    expect_dot("rdna4", row[0], row[0], operands, hex(row[33]), hex(row[34]));
    expect_dot("rdna4-wave64", row[0], row[0], operands, hex(row[33]), hex(row[35]));
  }
}

}  // namespace
}  // namespace coopref
