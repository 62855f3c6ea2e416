// Generated sparse products, through the CUDA back end, NVRTC and the PTX executor.
#include <gmock/gmock.h>

#include "conformance/generator/generator.h"
#include "conformance/reduction/reducer.h"
#include "device_runners/cuda/capabilities.h"
#include "emulator/program/frame.h"
#include "emulator/program/listing.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

/// On a device that keeps the first half of each group, whatever it is told.
Judgement judge_without_metadata(const Case& test) {
  static const Profile exact = load_profile("exact");
  const auto perform = [](Frame& frame, Statement statement) {
    auto* step = statement.as<op::MulAdd>();
    if (step && step->sparsity) step->sparsity = expr::u32(0);
    frame.perform(statement);
  };
  return compare(test, expect(test, std::nullopt),
                 interpret(test, exact, {.classify = false, .checks = false}, perform).buffers());
}

class SparseCases : public testing::Test {
 protected:
  /// The first short case with these features, whose outputs depend on which half of A is kept.
  Case case_with(const Features& wanted) const {
    const auto is_product = [](const Statement* statement) { return statement->as<op::MulAdd>(); };
    for (std::uint64_t index = 0; index < 20'000; ++index) {
      Case test = generator.generate(1, index);
      const auto statements = all_statements(test.program.body);
      if (statements.size() > 12 || std::ranges::count_if(statements, is_product) != 1) continue;
      // If all rows of B are alike, it does not matter which of them the metadata selects.
      const Features features = case_features(test, listed);
      if (std::ranges::includes(features, wanted) && !features.contains("op:fill") &&
          !features.contains("stride:zero") &&
          judge_without_metadata(test).verdict != Verdict::pass) {
        return test;
      }
    }
    throw Error(fmt::format("no case has {}", wanted));
  }

  const Capabilities listed = cuda_capabilities(90);
  const Generator generator{listed, std::nullopt};
};

class SparseInstructions : public SparseCases, public testing::WithParamInterface<Features> {};

TEST_P(SparseInstructions, PassOnThePtxDeviceUnlessTheirMetadataIsLost) {
  const Case test = case_with(GetParam());
  const auto runner = open_runner({.device = {Api::ptx}, .profile = "sm90"});
  Kernel kernel = lower(test, runner->info());
  const auto verdict = [&] {
    Buffers buffers = test.inputs;
    buffers.insert(buffers.end(), kernel.own_buffers.begin(), kernel.own_buffers.end());
    runner->compile(kernel);
    runner->run(buffers);
    buffers.resize(test.inputs.size());
    return compare(test, expect(test, std::nullopt), buffers).verdict;
  };
  EXPECT_EQ(verdict(), Verdict::pass) << listing(test);
  const std::size_t start = kernel.source.find("\"r\"(metadata");
  kernel.source.replace(start, kernel.source.find(')', start) - start, "\"r\"(0x44444444");
  EXPECT_EQ(verdict(), Verdict::violation) << listing(test);
}

INSTANTIATE_TEST_SUITE_P(
    Each, SparseInstructions,
    testing::Values(Features{"instruction:mma.sp", "via:selector-1"},
                    Features{"instruction:mma.sp::ordered_metadata"},
                    Features{"instruction:wgmma.mma_async.sp", "instruction:wgmma-rs"},
                    Features{"instruction:wgmma.mma_async.sp", "instruction:wgmma-ss"}));

TEST_F(SparseCases, AFaultInTheMetadataShrinksToOneSparseProduct) {
  const Case test = case_with({"via:unordered"});
  const std::optional<Profile> no_profile;
  Reducer reducer({listed, no_profile, judge_without_metadata}, test, judge_without_metadata(test),
                  std::chrono::hours(1));
  reducer.reduce(Depth::features);
  EXPECT_THAT(reducer.group(), testing::HasSubstr("mul-add:sparse")) << listing(reducer.test());
  EXPECT_THAT(case_features(reducer.test(), listed),
              testing::Not(testing::Contains(testing::StartsWith("via:"))));
}

TEST_F(SparseCases, AnApiWithoutThemRefusesOne) {
  const auto runner = open_runner({.device = {Api::spirv}});
  EXPECT_THAT([&] { lower(case_with({"mul-add:sparse", "from:f16"}), runner->info()); },
              testing::ThrowsMessage<Unsupported>(testing::HasSubstr("sparse")));
}

}  // namespace
}  // namespace coopref
