// Generated networks of cooperative vectors, through GLSL and the executor.
#include "emulator/program/vectors.h"

#include <gmock/gmock.h>

#include "conformance/case_file.h"
#include "conformance/generator/generator.h"
#include "conformance/judge.h"
#include "conformance/reduction/reducer.h"
#include "conformance/vector_features.h"
#include "emulator/program/listing.h"
#include "emulator/program/validate.h"
#include "emulator/program/walk.h"

namespace coopref {
namespace {

class Networks : public testing::Test {
 protected:
  /// The next generated case that has vectors and nothing else.
  Case next() {
    while (true) {
      Case test = generator.generate(1, index++);
      if (test.program.matrices.empty()) return test;
    }
  }

  /// The verdict on what the executor makes of the case's GLSL, after `edit`.
  Judgement through_spirv(const Case& test, const std::function<void(std::string&)>& edit = {},
                          const Case* instead = nullptr) const {
    Kernel kernel = lower(instead ? *instead : test, runner->info());
    if (edit) edit(kernel.source);
    Buffers buffers = test.inputs;
    buffers.insert(buffers.end(), kernel.own_buffers.begin(), kernel.own_buffers.end());
    runner->compile(kernel);
    runner->run(buffers);
    buffers.resize(test.inputs.size());
    return compare(test, expect(test, profile), std::move(buffers));
  }

  const std::optional<Profile> profile = load_profile("sm90-vulkan");
  const Generator generator{profile->capabilities, profile};
  const std::unique_ptr<Runner> runner =
      open_runner({.device = {Api::spirv}, .profile = "sm90-vulkan"});
  std::uint64_t index = 0;
};

/// The fault of a compiler that loses the last component of a vector where the shader first uses
/// it.
void lose_last_component(std::string& source, VectorId vector) {
  std::size_t at = source.find(fmt::format("> {}{}", vector, ';'));
  at = at != source.npos ? source.find('\n', at) + 1 : source.find(fmt::format("> {} =", vector));
  source.insert(source.find('\n', at),
                fmt::format("{0}[{0}.length() - 1] -= {0}[{0}.length() - 1];", vector));
}

/// Plants the fault that belongs to a feature in the statement, if it has one of its own.
bool plant(const std::string& feature, Statement& statement) {
  auto* layer = statement.as<op::VectorMulAdd>();
  if (feature == "vector:bias") {
    layer->bias.reset();
  } else if (feature == "vector:transposed") {
    layer->transposed = false;
  } else if (feature == "vector:offset-by-invocation") {
    for (Expr* expr : parts_of(statement).expressions) {
      for_each_node(*expr, [](Expr& node) {
        if (node.kind == Expr::Kind::invocation_id) node = expr::u32(0);
      });
    }
  } else if (feature.starts_with("vector-arithmetic:")) {
    Operator& operation = statement.as<op::VectorArithmetic>()->operation;
    operation = operation == Operator::add ? Operator::subtract : Operator::add;
  } else {
    return false;
  }
  return true;
}

TEST_F(Networks, AFaultPlantedInEachFormIsCaught) {
  Features uncaught = possible_vector_features(profile->capabilities.vectors);
  uncaught.insert({"load-vector", "store-vector", "convert-vector"});
  for (int tried = 0; tried < 300 && !uncaught.empty(); ++tried) {
    const Case test = next();
    const auto statements = all_statements(test.program.body);
    bool is_sound = false;
    for (std::size_t i = 0; i < statements.size(); ++i) {
      Features features = vector_features(test.program, *statements[i]);
      features.emplace(statements[i]->name());
      for (const std::string& feature : features) {
        if (!uncaught.contains(feature)) continue;
        if (!std::exchange(is_sound, true)) {
          ASSERT_EQ(through_spirv(test).verdict, Verdict::pass) << listing(test);
        }
        Case faulty = test;
        const bool has_own = plant(feature, *all_statements(faulty.program.body)[i]);
        const auto edit = [&](std::string& source) {
          if (!has_own) lose_last_component(source, *parts_of(*statements[i]).vectors.back());
        };
        try {
          if (is_finding(through_spirv(test, edit, &faulty).verdict)) uncaught.erase(feature);
        } catch (const UndefinedBehavior&) {
          continue;  // only wrong values count, since a GPU would report nothing
        }
      }
    }
  }
  EXPECT_THAT(uncaught, testing::IsEmpty());
}

TEST_F(Networks, AreAFewOfTheCasesAndSurviveAFile) {
  constexpr int networks = 30;
  for (int count = 0; count < networks; ++count) {
    const Case test = next();
    EXPECT_EQ(parse_case(case_text({test}), "case").test, test);
    EXPECT_THROW(lower(test, {.id = {Api::cuda}}), Unsupported);
  }
  EXPECT_GT(index, 20 * networks);  // under 5 %
}

TEST_F(Networks, ShrinkToTheStatementAtFault) {
  const Capabilities& listed = profile->capabilities;
  const auto judge = [&](const Case& test) {
    const bool fails = case_features(test, listed).contains("op:vector-mul-add");
    return Judgement{.verdict = fails ? Verdict::violation : Verdict::pass};
  };
  const auto on_vectors = [](const Case& test) {
    return std::ranges::count_if(all_statements(test.program.body),
                                 [](const Statement* each) { return is_on_vectors(*each); });
  };
  Case test = next();
  while (on_vectors(test) < 6 || judge(test).verdict == Verdict::pass) test = next();
  Reducer reducer({listed, profile, judge}, test, judge(test), std::chrono::hours(1));
  reducer.reduce(Depth::features);
  EXPECT_EQ(on_vectors(reducer.test()), 3) << listing(reducer.test());
}

TEST(VectorStatements, AreValidated) {
  const auto problem = [](const std::function<void(Block&)>& change,
                          Type stored = Type::u32) -> std::string {
    Case test;
    const ArrayId in = test.add({.length = 64}, Bytes(256)),
                  out = test.add({.scalar = stored, .length = 16 / size_of(stored)}, Bytes(16));
    const Expr zero = expr::u32(0);
    Block body = {op::LoadVector{{0}, in, zero, Type::s8, 4},
                  op::VectorMulAdd{{1},
                                   {0},
                                   parse_vector_types("s8,s8,s8,s32,s32"),
                                   2,
                                   4,
                                   in,
                                   zero,
                                   VectorLayout::row_major,
                                   expr::u32(16)},
                  op::StoreVector{{1}, out, zero}};
    change(body);
    test.program.body = {op::Invocations{body}};
    try {
      validate(test);
    } catch (const InvalidInput& error) {
      return error.what();
    }
    return "";
  };
  using testing::HasSubstr;
  EXPECT_EQ(problem([](Block&) {}), "");
  EXPECT_THAT(problem([](Block&) {}, Type::bf16), HasSubstr("an array of bf16"));
  EXPECT_THAT(problem([](Block& b) { b[1].as<op::VectorMulAdd>()->k = 5; }),
              HasSubstr("ask for a vector of 5 s8"));
  EXPECT_THAT(problem([](Block& b) { b[1].as<op::VectorMulAdd>()->stride.reset(); }),
              HasSubstr("has a stride"));
  EXPECT_THAT(problem([](Block& b) { b[2].as<op::StoreVector>()->array = {0}; }),
              HasSubstr("modified-matrix"));
  EXPECT_THAT(problem([](Block& b) { b.push_back(b[0]); }), HasSubstr("w0 is defined twice"));
  EXPECT_THAT(problem([](Block& b) { b[0] = op::Branch{expr::u32(1), {b[0]}}; }),
              HasSubstr("w0 is not defined here"));
}

}  // namespace
}  // namespace coopref
