#include "tests/numeric/recorded_products.h"

namespace coopref {
namespace {

TEST(Recordings, H200Instructions) {
  expect_sets(COOPREF_TESTS_DIR "/recordings/muladd", 29);
  expect_sets(COOPREF_PRODUCTS_DIR "/muladd", 29);
}

TEST(Recordings, H200Cublas) {
  expect_sets(COOPREF_TESTS_DIR "/recordings/gemm", 7);
  expect_sets(COOPREF_PRODUCTS_DIR "/gemm", 7);
}

}  // namespace
}  // namespace coopref
