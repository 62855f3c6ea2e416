#include <thread>

#include <gmock/gmock.h>

#include "coopref/shader.h"
#include "emulator/spirv/glsl.h"

namespace coopref {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// y = factor * x + *addend, in workgroups of 64.
ShaderPipeline scaling(Dispatch settings = {}) {
  settings.profile = "sm90-vulkan";
  settings.constants = {{"factor", "3"}};
  return {spirv::compile_glsl(R"(#version 460
    #extension GL_EXT_buffer_reference : require
    layout(local_size_x = 64) in;
    layout(constant_id = 0) const uint factor = 1;
    layout(binding = 0) buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
    layout(push_constant) uniform Push { Word addend; };
    void main() { y[gl_GlobalInvocationID.x] = factor * x[gl_GlobalInvocationID.x] + addend.value; }
  )"),
          settings};
}

DispatchResult scale(const ShaderPipeline& pipeline, std::uint32_t groups, ShaderPipeline::Memory x,
                     ShaderPipeline::Memory y) {
  static const Numbers addends{0, 5};
  return pipeline.dispatch({groups, 1, 1}, {{{{0, 0}}, x}, {{{0, 1}}, y}, {{}, addends, "A"}},
                           {{"addend", "@A+4"}});
}

TEST(ShaderPipeline, ThreadsDispatchItAtOnceOnTheirOwnMemory) {
  const ShaderPipeline pipeline = scaling();
  std::array<Numbers, 3> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::uint32_t start = 0; start < results.size(); ++start) {
      threads.emplace_back([&, start] {
        Numbers& data = results[start] = Numbers(256, start);
        for (int round = 0; round < 3; ++round) scale(pipeline, 4, data, data);
      });
    }
  }
  for (std::uint32_t start = 0; start < results.size(); ++start)
    EXPECT_EQ(results[start], Numbers(256, 27 * start + 65));
}

TEST(ShaderPipeline, BuffersThatOverlapRaceWhereTheyMeet) {
  const ShaderPipeline pipeline = scaling({.keep_going = true});
  Numbers data(256, 1);
  const std::span all(data);
  EXPECT_THAT(scale(pipeline, 2, all, all.subspan(128)).errors, testing::IsEmpty());
  EXPECT_EQ(data[127], 1);
  EXPECT_EQ(data[128], 8);
  // The second time, the workgroup that reads the common bytes comes first.
  for (const bool input_first : {true, false}) {
    const std::span low = all.first(128), high = all.subspan(64);
    EXPECT_THAT(scale(pipeline, 2, input_first ? low : high, input_first ? high : low).errors,
                testing::ElementsAre(testing::StartsWith("data-race: ")));
  }
}

TEST(ShaderPipeline, RefusesToWriteConstMemoryOrToIgnoreASetting) {
  const Numbers constant(64);
  Numbers variable(64);
  EXPECT_NO_THROW(scale(scaling(), 1, constant, variable));
  EXPECT_THROW(scale(scaling(), 1, variable, constant), InvalidInput);
  EXPECT_THROW(scaling({.groups = {2, 1, 1}}), InvalidInput);
}

}  // namespace
}  // namespace coopref
