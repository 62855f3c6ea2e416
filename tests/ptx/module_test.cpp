// What a host learns of a module, and what it is told of bad ones.
#include <gmock/gmock.h>

#include "emulator/ptx/kernel.h"
#include "emulator/ptx/tensor_map.h"

namespace coopref::ptx {
namespace {

using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

Module module_of(std::string_view rest, std::string_view target = "sm_80") {
  return Module(fmt::format(".version 8.0\n.target {}\n.address_size 64\n{}", target, rest),
                "a.ptx");
}

Kernel compiled(const Module& module, const char* profile = "sm90") {
  static std::map<std::string, Profile> profiles;
  if (!profiles.contains(profile)) profiles[profile] = load_profile(profile);
  return {module, "k", profiles[profile]};
}

/// The body starts on line 5.
void compile_body(std::string_view body) {
  compiled(module_of(fmt::format(".entry k() {{ .reg .b32 r<4>; .reg .b64 d;\n{}\n}}", body)));
}

TEST(PtxModule, TellsTheInterfaceOfAKernel) {
  const Module module = module_of(R"(
    .shared .align 8 .b8 used[20], unused[100];
    .func helper() { .local .b32 frame[3]; st.local.u32 [frame], 0; st.shared.u8 [used], 0; }
    .visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 64 .b8 c[128])
    .reqntid 32, 4 .reqnctapercluster 2 { call helper; })",
                                  "sm_90a");
  EXPECT_EQ(module.target().architecture, 90);
  EXPECT_TRUE(module.target().specific);
  const Entry& entry = module.entry("k");
  EXPECT_THAT(entry.parameters, testing::ElementsAre(testing::FieldsAre("a", 0, 1, 1),
                                                     testing::FieldsAre("b", 8, 8, 8),
                                                     testing::FieldsAre("c", 64, 128, 64)));
  EXPECT_EQ(entry.static_shared_bytes, 20);
  EXPECT_EQ(entry.local_bytes, 12);
  EXPECT_EQ(entry.required_block, (Extents{32, 4, 1}));
  EXPECT_THAT([&] { module.entry("j"); },
              ThrowsMessage<InvalidInput>(HasSubstr("its kernels are: k")));
}

TEST(PtxModule, GivesThreadsTheRegistersThatPtxasDoes) {
  // From `ptxas -v` 13.0, for a kernel with setmaxnreg, rounded up to a multiple of 8.
  const std::pair<const char*, std::uint32_t> counts[] = {
      {".maxnreg 16", 24},
      {".maxnreg 130", 136},
      {".maxntid 256 .minnctapersm 1", 256},
      {".maxntid 256 .minnctapersm 3", 80},
      {".maxntid 160 .minnctapersm 2", 168},
      {".maxntid 640 .minnctapersm 1", 96},
      {".maxntid 384 .minnctapersm 1 .maxnreg 128", 128},
      {".maxntid 384 .minnctapersm 1 .maxnreg 200", 168},
      {".reqntid 384", 0},
      {".minnctapersm 2", 0},
      {".maxntid 384 .minnctapersm 8", 0},
      {".maxntid 128 .minnctapersm 40", 0},
  };
  for (const auto& [directives, count] : counts) {
    const Module module = module_of(fmt::format(".entry k() {} {{}}", directives), "sm_90a");
    EXPECT_EQ(module.entry("k").registers, count) << directives;
  }
}

TEST(PtxModule, InitializesGlobals) {
  const Module module = module_of(
      ".const .f32 f[3] = {1.5, -0f40000000}; .global .s16 n[2][2] = {{-1, (1 << 4) | 010}, {0b11, "
      "0}};");
  const auto bytes = [&](std::size_t index) {
    Bytes all(module.globals()[index].size, 9);
    module.initialize(index, {}, all);
    return all;
  };
  EXPECT_EQ(bytes(0), (Bytes{0, 0, 0xc0, 0x3f, 0, 0, 0, 0xc0, 0, 0, 0, 0}));
  EXPECT_EQ(bytes(1), (Bytes{0xff, 0xff, 24, 0, 3, 0, 0, 0}));
}

TEST(PtxModule, MalformedTextIsRefusedWithItsLine) {
  const std::pair<std::string, const char*> refusals[] = {
      {"add.u32 r0, r1 r2;", R"(a.ptx:5: expected "," or ";", but found "r2")"},
      {"\nadd.u32 r0, r1, r4;", "a.ptx:6: r4 is not declared"},
      {"{ inner: ret; } bra inner;", "a.ptx:5: inner is not declared"},
      {"add.u32 r0, r1;", "a.ptx:5: add.u32: it has too few operands"},
      {"add.u32 r0, r1, r2, r3;", "it has too many operands"},
      {"add.u64 d, r1, d;", "a register of 32 bits stands where 64 are needed"},
      {"ld.global.v4.u32 {r0, r1}, [d];", "operand 1 has 2 elements, and not 4"},
      {"mov.u32 r0, 0x1ffffffffffffffff;", "is no number of up to 64 bits"},
      {"mov.u32 r0, 1 / 0;", "divided by 0"},
      {"mov.u32 r0, !0.5;", "only an integer"},
      {"/* open", "a.ptx:5: a comment does not end"},
      {".reg .b32 x, x;", "x is declared twice"},
      {".shared .align 3 .b8 x[4];", "power of two"},
      {".shared .b8 x[65536][65537];", "over 4 GiB"},
      {std::string(100, '{'), "braces nest over 64 levels"},
      {"mov.u32 r0, " + std::string(100, '('), "over 64 levels"},
  };
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { compile_body(refusal.first); },
                ThrowsMessage<InvalidInput>(HasSubstr(refusal.second)));
  }
  EXPECT_THAT(
      [] {
        Module(
            "\x7f"
            "ELF");
      },
      ThrowsMessage<InvalidInput>(HasSubstr("with which PTX starts")));
}

TEST(PtxModule, WhatCooprefLacksIsNamedBeforeAnythingRuns) {
  EXPECT_THAT([] { compile_body("ret; tex.1d.v4.s32.s32 {r0, r1, r2, r3}, [d, {r0}];"); },
              ThrowsMessage<Unsupported>("a.ptx:5: coopref lacks tex.1d.v4.s32.s32"));
  EXPECT_THAT([] { compile_body("add.novel.u32 r0, r0, r0;"); },
              ThrowsMessage<Unsupported>(HasSubstr("add.novel.u32")));
  EXPECT_THAT([] { compiled(module_of(".func f() { call f; } .entry k() { call f; }")); },
              ThrowsMessage<Unsupported>(HasSubstr("recursion")));
  EXPECT_NO_THROW(compiled(module_of(".entry other() { novel; } .entry k() { ret; }")));
}

TEST(PtxModule, ValidTextThatCooprefLacksIsNoMistake) {
  for (const char* body :
       {".reg .b32 %r<2>; vabsdiff4.u32.u32.u32.add %r0, %r1.b0000, r2, r3;",
        "vadd.u32.u32.u32 r0.h1, r1.b0, r2.h0, r3;", "vmad.s32.s32.u32 r0, r1, r2, -r3;",
        ".reg .pred p; lop3.or.b32 r0|p, r1, r2, r3, 0x3f, p;", "mov.u32 r0, 7 % 4;",
        "mov.u32 r0, (1 < 2) ? 3 : 4;", "mov.u64 d, (.u64) 5;", "mov.f32 r0, 1.5 * 2.0;",
        ".shared .b32 s[8]; ld.shared.u32 r0, s[4];"}) {
    EXPECT_THROW(compile_body(body), Unsupported) << body;
  }
  EXPECT_THROW(compile_body("vadd.u32.u32.u32 r0, %r1.b0, r2;"), InvalidInput);
  EXPECT_NO_THROW(compiled(
      module_of(".entry other() { .reg .b32 %r; vadd.u32.u32.u32 %r, %r.b0, %r; } .entry k() {}")));
}

TEST(PtxModule, ARefusalNamesTheSourceLine) {
  const auto compile = [](std::string_view line) {
    compiled(module_of(fmt::format(R"(.file 1 "/src/a.cu" .entry k() {{ .loc 1 7 3 {} }})", line)));
  };
  EXPECT_THAT([&] { compile("novel;"); },
              ThrowsMessage<Unsupported>("a.ptx:4: coopref lacks novel (at a.cu:7)"));
  EXPECT_THAT([&] { compile("add.u32;"); },
              ThrowsMessage<InvalidInput>(HasSubstr("too few operands (at a.cu:7)")));
}

TEST(PtxModule, NeedsAProfileOfItsArchitecture) {
  const Module hopper = module_of(".entry k() {}", "sm_90");
  EXPECT_THAT([&] { compiled(hopper, "sm89"); },
              ThrowsMessage<Unsupported>(HasSubstr("is for sm_90")));
  for (const char* profile : {"sm75", "sm120", "sm90-vulkan", "rdna3"}) {
    EXPECT_THAT([&] { compiled(hopper, profile); },
                ThrowsMessage<Unsupported>(HasSubstr("and not on")))
        << profile;
  }
}

TEST(PtxKernel, RefusesTheLaunchesThatAGpuWould) {
  const Kernel kernel =
      compiled(module_of(".entry k() .maxntid 128 .reqnctapercluster 2 {}", "sm_90"));
  EXPECT_EQ(kernel.launch_problem(
                {.grid = {4, 1, 1}, .block = {128, 1, 1}, .dynamic_shared_bytes = 232448}),
            std::nullopt);
  EXPECT_THAT(kernel.launch_problem({.grid = {3, 1, 1}}),
              Optional(HasSubstr("does not divide the grid")));
  EXPECT_THAT(kernel.launch_problem({.grid = {2, 65536, 1}}), Optional(HasSubstr("a grid of")));
  EXPECT_THAT(kernel.launch_problem({.grid = {2, 1, 1}, .block = {43, 3, 1}}),
              Optional(HasSubstr("over 128 threads")));
  EXPECT_THAT(kernel.launch_problem({.cluster = Extents{1, 1, 1}}),
              Optional(HasSubstr("needs a cluster of (2,1,1)")));
  EXPECT_THAT(kernel.launch_problem({.grid = {2, 1, 1}, .dynamic_shared_bytes = 232449}),
              Optional(HasSubstr("sm_90 has 232448")));
  EXPECT_THROW(kernel.launch({}), InvalidInput);
}

TEST(PtxTensorMap, HasTheLimitsOfTheDriver) {
  const TensorMap valid{.address = 16,
                        .extents = {100, 7},
                        .strides = {208},
                        .box = {32, 256},
                        .element_strides = {1, 8},
                        .rank = 2,
                        .element = TensorMap::Element::f16,
                        .swizzle = TensorMap::Swizzle::bytes64};
  EXPECT_EQ(valid.problem(), std::nullopt);
  const auto problem_after = [&](void (*change)(TensorMap&)) {
    TensorMap map = valid;
    change(map);
    return map.problem().value_or("none");
  };
  EXPECT_THAT(problem_after([](TensorMap& map) { map.address = 8; }), HasSubstr("its address"));
  EXPECT_THAT(problem_after([](TensorMap& map) { map.strides[0] = 200; }), HasSubstr("the stride"));
  EXPECT_THAT(problem_after([](TensorMap& map) { map.box[1] = 257; }), HasSubstr("side 1"));
  EXPECT_THAT(problem_after([](TensorMap& map) { map.box[0] = 40; }),
              HasSubstr("over the swizzle's 64"));
  EXPECT_THAT(problem_after([](TensorMap& map) { map.box[0] = 12; }),
              HasSubstr("no multiple of 16"));
}

}  // namespace
}  // namespace coopref::ptx
