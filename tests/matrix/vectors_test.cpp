// Cooperative vectors, against what an H100 gave.
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "emulator/matrix/vector_product.h"
#include "emulator/support/files.h"
#include "emulator/support/json.h"

namespace coopref {
namespace {

Json vector_recordings(const char* kind) {
  return parse_json(read_file(fmt::format("{}/{}.json", COOPREF_VECTORS_DIR, kind)), kind);
}

Bytes recorded_bytes(const Json& hex) {
  const auto digits = hex.get<std::string>();
  Bytes bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<std::uint8_t>(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
  return bytes;
}

template <class Enum>
Enum recorded_name(const Json& name) {
  return parse_name<Enum>(name.get<std::string>());
}

/// From packed rows.
Bytes laid_out(const VectorCapabilities& device, Type from, const Bytes& rows,
               const VectorMatrix& to) {
  Bytes bytes(VectorPlaces(device, to).size());
  convert_matrix(device,
                 {from, to.rows, to.columns, VectorLayout::row_major, rows.size() / to.rows}, rows,
                 to, bytes);
  return bytes;
}

TEST(RecordedVectors, ProductsHaveTheSameBits) {
  const Profile profile = load_profile("sm90-vulkan");
  std::set<std::string> seen;
  for (const Json& each : vector_recordings("products")) {
    const VectorProduct product{parse_vector_types(each["types"].get<std::string>()),
                                each["m"],
                                each["k"],
                                recorded_name<VectorLayout>(each["layout"]),
                                each["transposed"],
                                each.contains("bias")};
    const std::uint64_t stride = (product.matrix(0).line_size() + 15) / 16 * 16;
    Memory weights("the matrix", laid_out(profile.capabilities.vectors, product.types.matrix,
                                          recorded_bytes(each["matrix"]), product.matrix(stride)));
    Memory bias("the bias", recorded_bytes(each.value("bias", Json(""))));
    const Bytes given = recorded_bytes(each["inputs"]);
    Elements inputs(product.types.input, given.size() / size_of(product.types.input));
    inputs.bytes() = given;
    Context context(profile, {});
    const Elements results =
        multiply_vectors(context, product, inputs, {weights, 0, 1}, stride,
                         product.has_bias ? std::optional(Pointer{bias, 0, 1}) : std::nullopt);
    EXPECT_TRUE(results.bytes() == recorded_bytes(each["results"]))
        << each["types"] << each["layout"] << each["m"] << 'x' << each["k"] << each["style"];
    seen.insert(format_as(product.types));
  }
  EXPECT_EQ(seen.size(), profile.capabilities.vectors.forms.size());
}

TEST(RecordedVectors, OptimalLayoutsHaveTheSameBytes) {
  const VectorCapabilities device = load_profile("sm90-vulkan").capabilities.vectors;
  const Json all = vector_recordings("conversions");
  ASSERT_FALSE(all.empty());
  for (const Json& each : all) {
    const VectorMatrix to{recorded_name<Type>(each["to"]), each["rows"], each["columns"],
                          recorded_name<VectorLayout>(each["layout"])};
    Bytes made =
        laid_out(device, recorded_name<Type>(each["from"]), recorded_bytes(each["source"]), to);
    // Where a negative value rounds to zero, the driver drops the sign.
    const Bytes recorded = recorded_bytes(each["target"]);
    ASSERT_EQ(made.size(), recorded.size());
    for (std::size_t i = 0; each["from"] != each["to"] && i < made.size(); i += 2) {
      if (read_bits(&made[i], 2) == 0x8000 && read_bits(&recorded[i], 2) == 0) made[i + 1] = 0;
    }
    EXPECT_TRUE(made == recorded) << each["from"] << each["to"] << each["layout"] << each["rows"];
  }
}

TEST(RecordedVectors, OptimalLayoutsHaveTheSameSizes) {
  const VectorCapabilities device = load_profile("sm90-vulkan").capabilities.vectors;
  const Json all = vector_recordings("sizes");
  ASSERT_FALSE(all.empty());
  for (const Json& row : all) {
    const VectorMatrix matrix{recorded_name<Type>(row[0]), row[2], row[3],
                              recorded_name<VectorLayout>(row[1])};
    EXPECT_EQ(VectorPlaces(device, matrix).size(), row[4].get<std::uint64_t>()) << row;
  }
}

}  // namespace
}  // namespace coopref
