#include "coopref/cases.h"

#include <gtest/gtest.h>

#include "conformance/case_file.h"
#include "emulator/program/interpreter.h"

namespace coopref {
namespace {

TEST(PublicCases, RunAndShrinkAfterTheirGeneratorIsGone) {
  auto drawn = gen::cases("lavapipe")(rc::Random(3));
  const std::size_t first_size = drawn.value().size();
  const Profile profile = load_profile("lavapipe");
  for (int step = 0; step < 5; ++step) {
    EXPECT_NO_THROW(interpret(parse_case(drawn.value(), "a case").test, profile));
    if (const auto smaller = drawn.shrinks().next()) drawn = *smaller;
  }
  EXPECT_LT(drawn.value().size(), first_size);
  EXPECT_THROW(gen::cases("sm91"), InvalidInput);
}

}  // namespace
}  // namespace coopref
