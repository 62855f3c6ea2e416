#include "emulator/numeric/format.h"

#include <gtest/gtest.h>

namespace coopref {
namespace {

TEST(Format, LargestValuesAreThoseOfTheStandards) {
  EXPECT_EQ(highest_value(Type::f16), 65504);
  EXPECT_EQ(highest_value(Type::e5m2), 57344);
  EXPECT_EQ(highest_value(Type::e4m3), 448);
}

}  // namespace
}  // namespace coopref
