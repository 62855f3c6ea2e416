#include <coopref/eigen.h>
#include <coopref/gtest.h>

#include "my_gemm.h"

TEST(MyGemm, GivesHoppersBits) {
  const Halves a = Halves::Random(64, 256), b = Halves::Random(256, 32);
  EXPECT_THAT(my_gemm(a, b), coopref::MatchesGemm({.profile = "sm90"}, a, b));
}
