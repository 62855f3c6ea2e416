// Cooperative vectors: what the specification fixes of their results, and their rules.
#include <gmock/gmock.h>

#include "tests/spirv/kernel.h"

namespace coopref::spirv {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr const char* vector_words = R"(
  #extension GL_NV_cooperative_vector : enable
  #define Halves(n) coopvecNV<float16_t, n>
  #define Ints(n) coopvecNV<int, n>
  const int f16 = gl_ComponentTypeFloat16NV, f32 = gl_ComponentTypeFloat32NV;
  const int s8 = gl_ComponentTypeSignedInt8NV, s32 = gl_ComponentTypeSignedInt32NV;
  const int s8x4 = gl_ComponentTypeSignedInt8PackedNV, e4m3 = gl_ComponentTypeFloatE4M3NV;
  const int by_rows = 0, by_columns = 1, inferencing = 2, training = 3;
  layout(constant_id = 0) const uint four = 4;
  layout(constant_id = 1) const uint five = 5;
  shared uint s[512];
  Halves(4) ones() { return Halves(4)(1); })";

TestKernel vector_kernel(const std::string& body) { return {body, vector_words}; }

/// Byte n of `x` is n - 8, and the bias at byte 1024 is 1000, 2000.
TestKernel product_kernel(const std::string& call) {
  TestKernel kernel = vector_kernel("Ints(2) r;" + call + "coopVecStoreNV(r, y, 16 * i);");
  std::vector<std::uint8_t>& bytes = kernel.dispatch.buffers[0].bytes;
  for (int n = 0; n < 128; ++n) bytes[n] = static_cast<std::uint8_t>(n - 8);
  const std::int32_t bias[] = {1000, 2000};
  std::memcpy(&bytes[1024], bias, sizeof bias);
  return kernel;
}

TEST(Vectors, AProductReadsRowsOrColumns) {
  const auto result = [](const std::string& order) {
    return product_kernel(
               "coopVecMatMulAddNV(r, coopvecNV<int8_t, 3>(1, -2, 10), s8, x, 0, s8, x, "
               "1024, s32, 2, 3, " +
               order + ", false, 16);")
        .words(2);
  };
  EXPECT_THAT(result("by_rows"), ElementsAre(1000 - 8 + 14 - 60, 2000 + 8 - 18 + 100));
  EXPECT_THAT(result("by_columns"), ElementsAre(1000 - 8 - 16 + 240, 2000 - 7 - 18 + 250));
}

TEST(Vectors, AnInputIsUnpackedOrRoundedAndSaturated) {
  // The second row is 8, 9, 10, 11.
  const auto second = [](const std::string& input) {
    return product_kernel("coopVecMatMulNV(r, " + input + ", x, 0, s8, 2, 4, by_rows, false, 16);")
        .words(2)[1];
  };
  EXPECT_EQ(second("coopvecNV<uint, 1>(0x04ff0201), s8x4"), 8 + 18 - 10 + 44);
  EXPECT_EQ(second("coopvecNV<float, 4>(2.5, 3.5, 1e9, -1e9), s8"), 16 + 36 + 1270 - 1408);
}

TEST(Vectors, InvocationsMayDivergeAndHaveTheirOwnMatrices) {
  const auto words =
      product_kernel(
          "r = Ints(2)(7); if (i != 1) coopVecMatMulNV(r, coopvecNV<int8_t, 1>(i + 1), s8, x,"
          "i / 2 % 2 * 64, s8, 2, 1, by_rows, false, 16);")
          .words(12);
  EXPECT_THAT((std::array{words[1], words[5], words[9]}), ElementsAre(8, 7, 3 * 72));
}

TEST(Vectors, OneComponentIsStillAVector) {
  EXPECT_THAT(vector_kernel("coopvecNV<float, 1> v = coopvecNV<float, 1>(x[0] + 8.0);"
                            "y[i] = uint((v / coopvecNV<float, 1>(2))[0]);")
                  .words(1),
              ElementsAre(4));
}

TEST(Vectors, AllInvocationsAccumulate) {
  TestKernel kernel =
      vector_kernel("coopVecReduceSumAccumulateNV(Halves(2)(1, float16_t(i % 2)), y, 16);");
  kernel.dispatch.groups[0] = 2;
  EXPECT_THAT(kernel.words(5), ElementsAre(0, 0, 0, 0, 0x5400'5800));  // 128 and 64
  EXPECT_THAT(kernel.run().inexact, ElementsAre(HasSubstr("the order of atomics")));
}

TEST(Vectors, OnlyAConversionMakesAnOptimalLayout) {
  const auto fault = [](const std::string& call, std::size_t byte, std::uint8_t value) {
    TestKernel kernel = vector_kernel("Halves(4) h; Ints(4) n; coopVecMatMulNV(" + call +
                                      ", 4, 4, inferencing, false, 0);");
    kernel.dispatch.keep_going = true;
    kernel.dispatch.buffers[0].bytes[byte] = value;
    return kernel.run().errors;
  };
  const auto says = [](const char* text) {
    return ElementsAre(AllOf(StartsWith("vector-layout: "), HasSubstr(text)));
  };
  const std::string halves = "h, ones(), f16, x, 0, f16", narrow = "h, ones(), e4m3, x, 0, e4m3";
  EXPECT_THAT(fault(halves, 9, 0x7c), says("its padding holds"));
  EXPECT_THAT(fault(halves, 9, 0x3c), ElementsAre());
  EXPECT_THAT(fault(narrow, 1, 0x7b), says("which is no e4m3"));
  EXPECT_THAT(fault(narrow, 1, 0x3c), ElementsAre());
  EXPECT_THAT(fault("n, Ints(4)(1), s8, x, 0, s8", 1, 5), says("copies of element (0, 1) differ"));
}

TEST(Vectors, OnlyAProfileThatListsThemHasThem) {
  TestKernel kernel = vector_kernel("coopVecStoreNV(ones(), y, 16 * i);");
  kernel.dispatch.profile = "lavapipe";
  EXPECT_THAT([&] { kernel.run(); },
              ThrowsMessage<UndefinedBehavior>(StartsWith("unlisted-feature: ")));
  kernel.dispatch.profile = "exact";
  EXPECT_THAT(kernel.words(2), ElementsAre(0x3c003c00, 0x3c003c00));
}

struct VectorTwins {
  const char *name, *rule, *detail;
  const char *faulty, *mended;  // what X stands for
  const char* body;
};

// clang-format off
const VectorTwins vector_twins[] = {
  {"LoadOffset", "misaligned", "10099", "8", "16", "coopVecLoadNV(r, x, X);"},
  {"StoreOffset", "misaligned", "10099", "8", "16", "coopVecStoreNV(ones(), s, X * i);"},
  {"MatrixOffset", "misaligned", "10097", "32", "64",
   "coopVecMatMulNV(r, ones(), f16, x, X, f16, 4, 4, by_rows, false, 16);"},
  {"Stride", "misaligned", "10096", "8", "16",
   "coopVecMatMulNV(r, ones(), f16, x, 0, f16, 4, 4, by_rows, false, X);"},
  {"BiasOffset", "misaligned", "10098", "8", "16",
   "coopVecMatMulAddNV(r, ones(), f16, x, 0, f16, x, X, f16, 4, 4, by_rows, false, 16);"},
  {"SumOffset", "misaligned", "10100", "8", "16", "coopVecReduceSumAccumulateNV(ones(), y, X);"},
  {"OuterProductOffset", "misaligned", "10101", "16", "64",
   "coopVecOuterProductAccumulateNV(ones(), ones(), y, X, 0, training, f16);"},
  {"LoadPastTheEnd", "out-of-bounds", "reads", "4096", "4080", "coopVecLoadNV(r, x, X);"},
  {"MatrixPastTheEnd", "out-of-bounds", "reads", "32", "16",
   "coopVecMatMulNV(r, ones(), f16, x, 4032, f16, 4, 4, by_rows, false, X);"},
  {"BiasPastTheEnd", "out-of-bounds", "reads", "4096", "4080",
   "coopVecMatMulAddNV(r, ones(), f16, x, 0, f16, x, X, f16, 4, 4, by_rows, false, 16);"},
  {"SumPastTheEnd", "out-of-bounds", "writes", "4096", "4080",
   "coopVecReduceSumAccumulateNV(ones(), y, X);"},
  {"Component", "out-of-bounds", "", "5", "4", "y[i] = uint(ones()[i % X]);"},
  {"Types", "unlisted-type", "10089", "f32", "f16",
   "coopVecMatMulNV(r, ones(), f16, x, 0, X, 4, 4, by_rows, false, 16);"},
  {"TransposedTypes", "unlisted-type", "10089", "true", "false",
   "coopVecMatMulNV(r, ones(), e4m3, x, 0, e4m3, 4, 4, inferencing, X, 0);"},
  {"ComponentType", "unlisted-type", "10095", "int16_t", "int",
   "coopVecStoreNV(coopvecNV<X, 4>(1), y, 16 * i);"},
  {"Length", "unlisted-type", "10094", "513", "512", "Halves(X) v; coopVecLoadNV(v, x, 0);"},
  {"TransposedRows", "vector-layout", "transposed", "by_rows", "training",
   "coopVecMatMulNV(r, ones(), f16, x, 0, f16, 4, 4, X, true, 16);"},
  {"NarrowRows", "vector-layout", "10090", "by_rows", "inferencing",
   "coopVecMatMulNV(r, ones(), e4m3, x, 0, e4m3, 4, 4, X, false, 16);"},
  {"OuterProductLayout", "vector-layout", "10093", "inferencing", "training",
   "coopVecOuterProductAccumulateNV(ones(), ones(), y, 0, 0, X, f16);"},
  {"AccumulatedType", "unlisted-type", "10092", "float", "float16_t",
   "coopVecReduceSumAccumulateNV(coopvecNV<X, 4>(1), y, 0);"},
  {"SpecializedDepth", "type-mismatch", "K is 5", "five", "four",
   "coopVecMatMulNV(r, ones(), f16, x, 0, f16, 4, X, by_rows, false, 16);"},
  {"MatrixWrittenBefore", "modified-matrix", "byte 20 of", "5", "6",
   "if (i > 0) return; y[X] = 0; coopVecMatMulNV(r, ones(), f16, y, 0, f16, 4, 4, by_rows, false, 16);"},
  {"BiasWrittenAfterABarrier", "modified-matrix", "byte 4 of", "1", "2",
   "coopVecMatMulAddNV(r, ones(), f16, x, 0, f16, y, 0, f16, 4, 4, by_rows, false, 16);"
   "memoryBarrierBuffer(); barrier(); memoryBarrierBuffer(); if (i == 0) y[X] = 0;"},
  {"OverlappingStores", "data-race", "", "i % 32", "i",
   "coopVecStoreNV(Ints(4)(i), y, 16 * (X));"},
  {"SumAndPlainRead", "data-race", "", "0", "2",
   "if (i < 32) coopVecReduceSumAccumulateNV(ones(), y, 0); else x[i] = y[X];"},
  {"UndefinedInput", "uninitialized", "OpVariable v", "3", "4",
   "Halves(4) v; for (int k = 0; k < X; ++k) v[k] = 1.0hf;"
   "coopVecMatMulNV(r, v, f16, x, 0, f16, 4, 4, by_rows, false, 16); coopVecStoreNV(r, y, 16 * i);"},
};
// clang-format on

class VectorCheck : public testing::TestWithParam<VectorTwins> {};

TEST_P(VectorCheck, TripsOnTheFaultyKernelOnly) {
  const VectorTwins& twins = GetParam();
  const TestKernel kernel = vector_kernel(std::string("Halves(4) r;") + twins.body);
  EXPECT_THAT([&] { kernel.run({std::string("X=") + twins.faulty}); },
              ThrowsMessage<UndefinedBehavior>(
                  AllOf(StartsWith(std::string(twins.rule) + ": "), HasSubstr(twins.detail))));
  EXPECT_NO_THROW(kernel.run({std::string("X=") + twins.mended}));
}

INSTANTIATE_TEST_SUITE_P(All, VectorCheck, testing::ValuesIn(vector_twins),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace coopref::spirv
