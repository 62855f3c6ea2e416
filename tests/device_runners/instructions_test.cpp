// The instructions that `via` asks for: that they run where coverage says so, and only there.
#include "conformance/generator/instructions.h"

#include <ranges>
#include <regex>

#include <gmock/gmock.h>

#include "conformance/generator/generator.h"
#include "conformance/instruction_features.h"
#include "conformance/judge.h"
#include "conformance/reduction/reducer.h"
#include "conformance/reduction/shrinker.h"
#include "device_runners/cuda/capabilities.h"
#include "device_runners/cuda/compiler.h"
#include "device_runners/ptx_runner.h"
#include "emulator/program/interpreter.h"
#include "emulator/program/listing.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct Drawn {
  Case test;
  std::vector<Features> statements;
};

const Capabilities& hopper() {
  static const Capabilities listed = cuda_capabilities(90);
  return listed;
}

const Profile& profile() {
  static const Profile loaded = load_profile("sm90-wgmma");
  return loaded;
}

/// Those that compile soonest come first.
const std::vector<Drawn>& drawn_cases() {
  static const std::vector<Drawn> all = [] {
    const Generator generator(hopper(), profile());
    std::vector<Drawn> cases;
    for (int index = 0; index < 1000; ++index) {
      Case test = generator.generate(5, index);
      auto statements = statement_features(test, hopper());
      cases.push_back({std::move(test), std::move(statements)});
    }
    std::ranges::stable_sort(cases, {}, [](const Drawn& each) { return each.statements.size(); });
    return cases;
  }();
  return all;
}

bool has_together(const std::vector<Features>& statements, const Features& wanted) {
  return std::ranges::any_of(statements, [&](const Features& features) {
    return std::ranges::includes(features, wanted);
  });
}

TEST(Instructions, TheGeneratorReachesEach) {
  for (const std::string& feature : possible_instruction_features(hopper())) {
    const auto has_it = [&](const Drawn& each) { return has_together(each.statements, {feature}); };
    EXPECT_TRUE(std::ranges::any_of(drawn_cases(), has_it)) << feature;
  }
}

/// A case on the device `ptx`, compiled once.
class Trial {
 public:
  explicit Trial(const Case& test)
      : test_(test),
        runner_(open_ptx(profile().name, "")),
        kernel_(lower(test, runner_->info())),
        text_(compile_cuda(kernel_.source, 90, CudaOutput::ptx)) {
    EXPECT_TRUE(passes("", "")) << listing(test);
  }

  /// Whether it gives the right bits and reports nothing, with the pattern replaced in its PTX.
  bool passes(const std::string& pattern, const std::string& replacement) {
    kernel_.ptx.text =
        pattern.empty() ? text_ : std::regex_replace(text_, std::regex(pattern), replacement);
    runner_->compile(kernel_);  // a fault that leaves no valid PTX fails the test
    Buffers buffers = test_.inputs;
    buffers.insert(buffers.end(), kernel_.own_buffers.begin(), kernel_.own_buffers.end());
    try {
      runner_->run(buffers);
    } catch (const UndefinedBehavior&) {
      return false;
    }
    buffers.resize(test_.inputs.size());
    return compare(test_, expect(test_, profile()), buffers).verdict == Verdict::pass;
  }

 private:
  const Case& test_;
  std::unique_ptr<Runner> runner_;
  Kernel kernel_;
  std::string text_;
};

struct PlantedFault {
  Features needs;  // in one statement
  std::string pattern, replacement;
};

TEST(Instructions, APlantedFaultInEachIsCaught) {
  // The descriptor of B is followed by add_c, and that of A by that of B.
  const std::string forget_swizzle = "and.b64 $2, $2, 0x3fffffffffffffff; $1";
  const PlantedFault faults[] = {
      {{"via:cp-async-4"}, R"((cp.async.ca.*)\], 4)", "$1+4], 4"},
      {{"via:cp-async-8", "op:load"}, "(cp.async.ca.*), 8;", "$1, 8, 4;"},
      {{"via:cp-async-16", "op:load"}, "(cp.async.ca.*), 16;", "$1, 16, 8;"},
      {{"via:cp-async-cg"}, "cp.async.wait_group 0", "cp.async.wait_group 1"},
      {{"instruction:cp.async", "edge:zero-fill"}, R"((cp.async.c.*\], \d+), %r\d+)", "$1"},
      {{"via:bulk", "op:load"}, R"((bulk.shared.*%rd\d+)\])", "$1+16]"},
      {{"via:bulk", "op:store"}, R"((bulk.global.*%rd\d+)\])", "$1+16]"},
      {{"via:tma", "via:swizzle-32", "op:load-tensor"}, "(swizzle_mode.*), 1;", "$1, 0;"},
      {{"via:tma", "via:swizzle-64", "op:store-tensor"}, "(swizzle_mode.*), 2;", "$1, 0;"},
      {{"via:tma", "via:swizzle-128"}, "(swizzle_mode.*), 3;", "$1, 0;"},
      {{"via:tma", "edge:nan-fill"}, "(fill_mode.*), 1;", "$1, 0;"},
      {{"via:tma", "edge:zero-fill", "type:f16"}, "(fill_mode.*), 0;", "$1, 1;"},
      {{"via:tma", "edge:clipped"}, R"((global_dim.*), %r\d+;)", "$1, 100000;"},
      {{"instruction:ldmatrix", "via:matrix-x1"}, "(ldmatrix.*x1).shared", "$1.trans.shared"},
      {{"instruction:ldmatrix.trans", "via:matrix-x2"}, "(ldmatrix.*x2).trans", "$1"},
      {{"instruction:stmatrix", "via:matrix-x4"}, "(stmatrix.*x4).shared", "$1.trans.shared"},
      {{"instruction:stmatrix.trans"}, "(stmatrix.*).trans", "$1"},
      {{"instruction:wgmma-rs", "via:b-transposed"}, "add_c, 1, 1, 1;", "add_c, 1, 1, 0;"},
      {{"instruction:wgmma-ss", "via:a-transposed"}, "add_c, 1, 1, 1,", "add_c, 1, 1, 0,"},
      {{"via:b-swizzle-64"}, R"((wgmma.mma_async[^;]* (%rd\d+), add_c))", forget_swizzle},
      {{"via:a-swizzle-128"}, R"((wgmma.mma_async[^;]* (%rd\d+), %rd))", forget_swizzle},
      {{"via:wide"}, R"(setp.eq(.b32 add_c[^{]*m64n\d\d))", "setp.ne$1"},
      {{"via:chained"}, "(wgmma.mma_async[^;]*;) wgmma.mma_async[^;]*;", "$1"},
      {{"via:mma-h"}, "(wmma.load.[abc].sync.aligned.)row", "$1col"},
  };
  std::map<const Drawn*, Trial> trials;
  for (const auto& [needs, pattern, replacement] : faults) {
    std::vector<const Drawn*> fitting;
    for (const Drawn& each : drawn_cases()) {
      if (has_together(each.statements, needs)) fitting.push_back(&each);
    }
    std::ranges::stable_partition(fitting,
                                  [&](const Drawn* each) { return trials.contains(each); });
    // Some cases cannot show a fault, such as a product with zeros.
    constexpr int most_tries = 6;
    const auto shows_it = [&](const Drawn* each) {
      return !trials.try_emplace(each, each->test).first->second.passes(pattern, replacement);
    };
    EXPECT_TRUE(std::ranges::any_of(fitting | std::views::take(most_tries), shows_it)) << pattern;
  }
}

TEST(Instructions, AFaultPlantedAtOneLevelOfPtxasIsCaughtAndKeepsItsLevel) {
  const DeviceInfo device = open_ptx(profile().name, "")->info();
  // Only a GPU runs what ptxas makes, so this device loses its stores where it is asked for -O0.
  const auto judge = [&](const Case& test) {
    const bool is_faulty = lower(test, device).toolchain.ptxas_level == 0;
    return compare(test, expect(test, profile()),
                   is_faulty ? test.inputs : interpret(test, profile(), {}).buffers());
  };
  const auto drawn = std::ranges::find_if(
      drawn_cases(), [&](const Drawn& each) { return judge(each.test).verdict != Verdict::pass; });
  ASSERT_NE(drawn, drawn_cases().end());
  const std::optional<Profile> judged_by = profile();
  Reducer reducer({hopper(), judged_by, judge}, drawn->test, judge(drawn->test),
                  std::chrono::hours(1));
  reducer.reduce(Depth::features);
  EXPECT_TRUE(reducer.is_minimal());
  EXPECT_THAT(reducer.group(), testing::HasSubstr("ptxas:0"));

  const std::string source = lower(reducer.test(), device).source;
  EXPECT_GT(compile_cuda(source, 90, CudaOutput::cubin, 0).size(),
            compile_cuda(source, 90, CudaOutput::cubin, 2).size())
      << "the level does not reach ptxas";
}

TEST(Instructions, TheShrinkerTakesEachAwayAlone) {
  const std::optional<Profile> judged_by = profile();
  for (const Via word : all_of<Via>()) {
    const std::string feature = fmt::format("via:{}", word);
    if (!possible_instruction_features(hopper()).contains(feature)) continue;
    const auto drawn = std::ranges::find_if(
        drawn_cases(), [&](const Drawn& each) { return has_together(each.statements, {feature}); });
    ASSERT_NE(drawn, drawn_cases().end()) << feature;
    const auto count = [](const Case& test, std::optional<Via> only) {
      std::ptrdiff_t found = 0;
      for (const Statement* statement : all_statements(test.program.body)) {
        if (const auto* via = via_of(*statement))
          found += only ? std::ranges::count(*via, *only) : std::ssize(*via);
      }
      return found;
    };
    const Shrinker shrinker(drawn->test, hopper(), judged_by, Depth::features);
    bool taken = false;
    for (std::size_t edit = 0; edit < shrinker.size() && !taken; ++edit) {
      const auto smaller = shrinker.candidate(edit);
      taken = smaller && count(*smaller, word) + 1 == count(drawn->test, word) &&
              count(*smaller, {}) + 1 == count(drawn->test, {}) &&
              all_statements(smaller->program.body).size() == drawn->statements.size();
    }
    EXPECT_TRUE(taken) << feature;
  }
}

TEST(Instructions, ACaseAsksOnlyForToolsThatTheDeviceHas) {
  const auto drawn = std::ranges::find_if(drawn_cases(), [](const Drawn& each) {
    return has_together(each.statements, {"via:mma-h", "ptxas:0"});
  });
  ASSERT_NE(drawn, drawn_cases().end());
  const auto left_for = [&](const DeviceInfo& device) {
    Case test = drawn->test;
    keep_to(generator::cuda_tools_of(device), test);
    Features features = case_features(test, hopper());
    std::erase_if(features, [](auto& each) { return each != "via:mma-h" && each != "ptxas:0"; });
    return features;
  };
  EXPECT_THAT(left_for(open_ptx("sm90", "")->info()), ElementsAre("via:mma-h"));
  EXPECT_THAT(left_for({.id = {Api::cuda}, .files = {"/lib/libnvrtc.so.13"}}),
              ElementsAre("ptxas:0"));
}

/// The features of a load of 16 x 16 halves, from a tensor of 12 rows, under a condition.
Features features_of_load(std::uint32_t columns, std::uint32_t left, std::uint32_t condition,
                          std::uint32_t architecture = 90) {
  using expr::u32;
  Case test{.inputs = {Bytes(2048)}};
  test.program.arrays = {{Storage::buffer, Type::f16, 1, 1024}};
  test.program.matrices = {{{Type::f16, Scope::subgroup, 16, 16, Use::a}}};
  test.program.layouts = {{2, ClampMode::constant}};
  test.program.body = {
      op::SetLayout{{0}, {}, op::LayoutField::dimension, {u32(12), u32(columns)}},
      op::SetLayout{
          {0}, LayoutId{0}, op::LayoutField::slice, {u32(0), u32(16), u32(left), u32(16)}},
      op::Branch{u32(condition),
                 {op::LoadTensor{.element = u32(0),
                                 .via = {Via::tma, Via::swizzle_64, Via::swizzle_32}}}}};
  return instruction_features(select_instructions(test, cuda_capabilities(architecture)),
                              test.program.body[2].as<op::Branch>()->then[0]);
}

TEST(Instructions, TmaStoresOnlyWhereItClipsExactly) {
  using expr::u32;
  for (const std::uint32_t columns : {8, 9, 15, 16, 17}) {
    Case test{.inputs = {Bytes(2048)}};
    test.program.arrays = {{Storage::buffer, Type::f16, 1, 1024}};
    test.program.matrices = {{{Type::f16, Scope::subgroup, 16, 16, Use::a}}};
    test.program.layouts = {{2, ClampMode::constant}};
    const auto set = [](op::LayoutField field, std::vector<Expr> values) {
      return op::SetLayout{{0}, LayoutId{0}, field, std::move(values)};
    };
    test.program.body = {
        op::SetLayout{{0}, {}, op::LayoutField::dimension, {u32(16), u32(columns)}},
        set(op::LayoutField::stride, {u32(32), u32(1)}),
        set(op::LayoutField::slice, {u32(0), u32(16), u32(0), u32(16)}),
        op::StoreTensor{.element = u32(0), .via = {Via::tma}}};
    EXPECT_EQ(case_features(test, hopper()).contains("via:tma"), columns == 8 || columns >= 16)
        << columns;
  }
}

TEST(Instructions, CoverageNamesOnlyWhatRuns) {
  // Lines of 32 bytes are too short for the first swizzle.
  EXPECT_THAT(features_of_load(32, 8, 1),
              ElementsAre("edge:zero-fill", "instruction:cp.async.bulk.tensor", "via:swizzle-32",
                          "via:tma"));
  EXPECT_THAT(features_of_load(28, 8, 1), IsEmpty()) << "a stride of 56 bytes";
  EXPECT_THAT(features_of_load(32, 4, 1), IsEmpty()) << "a box that starts at byte 8";
  EXPECT_THAT(features_of_load(32, 8, 0), IsEmpty()) << "a branch that is not taken";
  EXPECT_THAT(features_of_load(32, 8, 1, 89), IsEmpty()) << "a GPU without TMA";
}

}  // namespace
}  // namespace coopref
