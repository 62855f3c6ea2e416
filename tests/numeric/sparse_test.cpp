#include "emulator/numeric/sparse.h"

#include <random>

#include <gmock/gmock.h>

#include "emulator/numeric/hard_inputs.h"
#include "emulator/profiles/gemm_form.h"
#include "tests/numeric/reference.h"
#include "tests/numeric/support.h"

namespace coopref {
namespace {

Bytes random_half(Type type, std::size_t elements, std::mt19937_64& random) {
  const std::size_t length = group_length(type);
  Bytes kept(elements);
  for (auto group = kept.begin(); group != kept.end(); group += std::ptrdiff_t(length)) {
    for (std::size_t count = 0; count < length / 2;) {
      if (std::exchange(group[std::ptrdiff_t(random() % length)], 1) == 0) ++count;
    }
  }
  return kept;
}

// The elements of A that are not kept hold values too, which must play no part.
TEST(Sparse, EveryFormIsTheReferenceOverTheKeptProducts) {
  std::mt19937_64 random(rounds(1));
  for (const char* name : {"sm89", "sm90"}) {
    for (const Form& form : gemm_forms(load_profile(name))) {
      const auto [a, b, sum] = form.types;
      if (!form.sparse || a != b) continue;
      for (const Hardship hardship : all_of<Hardship>()) {
        const auto groups = static_cast<std::uint32_t>(1 + random() % (3 * form.shape.k / 4));
        const Shape shape{sanitized ? 1U : 5U, sanitized ? 2U : 9U, groups * group_length(a)};
        const MulAddInputs inputs = hard_inputs(form.types, shape, hardship, random());
        const Bytes kept = random_half(a, shape.m * shape.k, random);
        Bytes computed = inputs.c, expected = inputs.c;
        mul_add(*form.summation, form.types, shape, inputs.a, inputs.b, computed, computed, kept);
        for (std::size_t i = 0; i < shape.m * shape.n; ++i) {
          reference::Dot dot{.types = form.types, .c = element(sum, inputs.c, i)};
          for (std::size_t k = 0; k < shape.k; ++k) {
            if (kept[i / shape.n * shape.k + k] == 0) continue;
            dot.a.push_back(element(a, inputs.a, i / shape.n * shape.k + k));
            dot.b.push_back(element(b, inputs.b, k * shape.n + i % shape.n));
          }
          write_bits(&expected[i * size_of(sum)], size_of(sum),
                     reference::result(*form.summation, dot));
        }
        ASSERT_TRUE(same_bits(sum, computed, expected))
            << fmt::format("{} {} {}", name, form, hardship);
      }
    }
  }
}

TEST(Sparse, AGroupKeepsItsValuesAndThenItsFirstZeros) {
  using testing::ElementsAre;
  EXPECT_THAT(kept_elements(Type::f16, array_of(Type::f16, {0, -0.0, 0, 1, 0, 2, 3, -0.0}), 8),
              ElementsAre(1, 0, 0, 1, 0, 1, 1, 0));
  EXPECT_THAT(kept_elements(Type::tf32, array_of(Type::tf32, {0, 1, 0, 0}), 2),
              ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(kept_elements(Type::u4, Bytes{0, 0, 0, 1, 0, 0, 1, 1}, 8),
              ElementsAre(0, 0, 1, 1, 0, 0, 1, 1));
}

TEST(Sparse, AGroupWithTooManyValuesIsNamed) {
  using namespace testing;
  EXPECT_THAT([] { kept_elements(Type::s8, Bytes{0, 0, 0, 0, 1, 0, 1, 1}, 4); },
              ThrowsMessage<InvalidInput>(HasSubstr("row 1, at most 2 of the 4 elements")));
  EXPECT_THAT([] { kept_elements(Type::u4, Bytes{1, 0, 1, 0, 1, 0, 0, 0}, 8); },
              ThrowsMessage<InvalidInput>(HasSubstr("2 of the 4 pairs from column 0")));
  EXPECT_THAT([] { kept_elements(Type::s8, Bytes(6), 6); },
              ThrowsMessage<InvalidInput>(HasSubstr("a multiple of 4 columns, not 6")));
}

}  // namespace
}  // namespace coopref
