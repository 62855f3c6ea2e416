// What the recordings do not reach: control flow, calls, state spaces, clusters and threads.
#include <gmock/gmock.h>

#include "tests/ptx/harness.h"

namespace coopref::ptx {
namespace {

/// With checks and without, the first words of `out` are as the function says.
void expect_words(Snippet snippet, std::uint32_t count,
                  const std::function<std::uint32_t(std::uint32_t)>& word) {
  std::vector<std::uint32_t> expected(1024);
  for (std::uint32_t i = 0; i < count; ++i) expected[i] = word(i);
  for (const bool checks : {true, false}) {
    snippet.options.checks = checks;
    const Outcome outcome = run(snippet);
    EXPECT_THAT(outcome.messages, testing::IsEmpty());
    EXPECT_EQ(outcome.out, expected);
  }
}

TEST(PtxSyntax, ConstantsAreWhatPtxasMakesOfThem) {
  const std::pair<std::string, std::uint32_t> constants[] = {{"u32 r0, !0 + 4", 5},
                                                             {"u32 r0, ! (7)", 0},
                                                             {"u32 r0, !!7", 1},
                                                             {"f32 r0,.5", 0x3F000000},
                                                             {"f32 r0, -.5e-1", 0xBD4CCCCD}};
  for (const auto& [move, bits] : constants) {
    SCOPED_TRACE(move);
    expect_words({"mov." + move + "; st.global.u32 [mine], r0;"}, 64,
                 [word = bits](std::uint32_t) { return word; });
  }
}

TEST(PtxControl, LanesMeetAtAShuffleAfterBlocksOutOfOrder) {
  expect_words({R"(
    mov.u32 r0, 0; mov.u32 r1, 0; bra test;
    after: shfl.sync.bfly.b32 r2, r0, 1, 31, -1; st.global.u32 [mine], r2; ret;
    body: add.u32 r1, r1, 1; add.u32 r0, r0, r1;
    test: setp.lt.u32 p, r1, tid; @p bra body; bra after;)"},
               64, [](std::uint32_t i) { return (i ^ 1) * ((i ^ 1) + 1) / 2; });
}

TEST(PtxControl, LanesMeetAtDifferentCopiesOfAShuffle) {
  expect_words({R"(
    and.b32 r0, tid, 1; setp.eq.u32 p, r0, 0; add.u32 r1, tid, 100; @p bra even;
    shfl.sync.bfly.b32 r2, r1, 1, 31, -1; st.global.u32 [mine], r2; ret;
    even: shfl.sync.bfly.b32 r3, tid, 3, 31, -1; st.global.u32 [mine], r3;)"},
               64, [](std::uint32_t i) { return i % 2 == 1 ? i ^ 1 : (i ^ 3) + 100; });
}

TEST(PtxControl, LanesMeetAtDifferentCopiesOfAnyExchange) {
  const auto in_both_arms = [](const std::string& instruction) {
    const std::string arm = instruction + " st.global.u32 [mine], r2; ret;\n";
    return "and.b32 r0, tid, 1; setp.eq.u32 p, r0, 0; setp.lt.u32 q, tid, 5; shr.u32 r1, tid, 2;\n"
           "@p bra even;\n" +
           arm + "even: " + arm;
  };
  expect_words({in_both_arms("vote.sync.ballot.b32 r2, q, -1;"), {32}}, 32,
               [](std::uint32_t) { return 0b11111; });
  expect_words({in_both_arms("match.any.sync.b32 r2, r1, -1;"), {32}}, 32,
               [](std::uint32_t i) { return 0xFU << (i / 4 * 4); });
  expect_words({in_both_arms("redux.sync.add.u32 r2, tid, -1;"), {32}}, 32,
               [](std::uint32_t) { return 31 * 32 / 2; });
  expect_words({in_both_arms("elect.sync r2|q, -1; selp.u32 r2, 7, r2, q;"), {32}}, 32,
               [](std::uint32_t i) { return i == 0 ? 7 : 0; });
}

TEST(PtxControl, LanesOfOneWarpTakeALockInTurn) {
  expect_words({R"(
    lock: atom.acquire.gpu.global.cas.b32 r0, [out + 4], 0, 1; setp.ne.u32 p, r0, 0; @p bra lock;
    ld.global.u32 r1, [out]; add.u32 r1, r1, 1; st.global.u32 [out], r1;
    st.release.gpu.global.u32 [out + 4], 0;)",
                {40, 3}},
               1, [](std::uint32_t) { return 120; });
}

TEST(PtxControl, ThreadsThatHaveEndedCountAtABarrier) {
  expect_words({R"(
    st.shared.u32 [slot], tid; bar.sync 0; setp.ge.u32 p, tid, 10; @p exit;
    bar.sync 0; ld.shared.u32 r0, [slot + 200]; st.global.u32 [mine], r0;)",
                {70}},
               10, [](std::uint32_t i) { return i + 50; });
}

TEST(PtxControl, SetmaxnregTakesTheRegistersOfWarpsThatHaveEnded) {
  expect_words({R"(
    setp.ge.u32 p, tid, 128; @p exit;
    setmaxnreg.inc.sync.aligned.u32 256; st.global.u32 [mine], tid;)",
                {256, 1, 1, ".maxnreg 128"}},
               128, [](std::uint32_t i) { return i; });
}

TEST(PtxControl, SetmaxnregDoesNothingWithoutACountAtEntry) {
  for (const char* directives : {"", ".maxntid 384", ".maxntid 384 .minnctapersm 8"}) {
    expect_words({"setmaxnreg.inc.sync.aligned.u32 256; st.global.u32 [mine], tid;",
                  {384, 1, 1, directives}},
                 384, [](std::uint32_t i) { return i; });
  }
}

TEST(PtxControl, SetmaxnregCountsAnIncompleteWarpgroupAsWhole) {
  expect_words({R"(
    setp.lt.u32 p, tid, 256;
    @p setmaxnreg.inc.sync.aligned.u32 240; @!p setmaxnreg.dec.sync.aligned.u32 24;
    bar.sync 0; st.global.u32 [mine], tid;)",
                {288, 1, 1, ".maxntid 288 .minnctapersm 1"}},
               288, [](std::uint32_t i) { return i; });
}

TEST(PtxControl, ABarrierCountsVotes) {
  expect_words({R"(
    setp.lt.u32 p, tid, 45; bar.red.popc.u32 r0, 0, p;
    bar.red.and.pred q, 0, p; @q add.u32 r0, r0, 100; bar.red.or.pred q, 0, !p; @q add.u32 r0, r0, 1000;
    st.global.u32 [mine], r0;)"},
               64, [](std::uint32_t) { return 1045; });
}

TEST(PtxControl, HalvesOfAWarpVoteApart) {
  expect_words({R"(
    setp.lt.u32 p, tid, 16; selp.b32 r0, 0xffff, 0xffff0000, p; setp.lt.u32 q, tid, 18;
    vote.sync.ballot.b32 r1, q, r0; redux.sync.max.u32 r2, tid, r0; add.u32 r1, r1, r2; st.global.u32 [mine], r1;)",
                {32}},
               32, [](std::uint32_t i) { return i < 16 ? 0xffff + 15 : 0x30000 + 31; });
}

TEST(PtxControl, AnIndexChoosesATarget) {
  expect_words({R"(
    and.b32 r0, tid, 1; table: .branchtargets even, odd; brx.idx r0, table;
    odd: st.global.u32 [mine], 7; ret;
    even: st.global.u32 [mine], 4;)"},
               64, [](std::uint32_t i) { return i % 2 == 0 ? 4 : 7; });
}

TEST(PtxCalls, LanesFromTwoCallersMeetInAFunctionAndPartAgain) {
  expect_words({.body = R"(
    setp.lt.u32 p, tid, 5; @p bra few;
    { .param .b32 x; .param .b32 y; st.param.b32 [x], tid; call (y), neighbour, (x); ld.param.b32 r0, [y]; }
    st.global.u32 [mine], r0; ret;
    few: call (r0), neighbour, (1000); add.u32 r0, r0, 1; st.global.u32 [mine], r0;)",
                .sizes = {32},
                .declarations = R"(
    .func (.param .b32 result) neighbour(.param .b32 value) {
      .reg .b32 v; ld.param.b32 v, [value]; shfl.sync.bfly.b32 v, v, 1, 31, -1; st.param.b32 [result], v; ret;
    })"},
               32, [](std::uint32_t i) { return ((i ^ 1) < 5 ? 1000 : i ^ 1) + (i < 5); });
}

TEST(PtxCalls, PrintfWritesInTheOrderOfTheBlocks) {
  const std::string_view format = "%d|%5.2f|%s|%llx%%\n";
  const Outcome outcome = run({.body = R"(
    .local .align 8 .b8 values[32]; neg.s32 r0, block;
    st.local.u32 [values], r0; st.local.f64 [values + 8], 1.5; mov.u64 d0, word; st.local.u64 [values + 16], d0;
    st.local.u64 [values + 24], 0x123456789; cvta.local.u64 d1, values; cvta.global.u64 d0, format;
    call (r1), vprintf, (d0, d1);)",
                               .sizes = {1, 3},
                               .declarations = fmt::format(R"(
    .extern .func (.param .b32 count) vprintf(.param .b64 text, .param .b64 values);
    .global .b8 word[3] = {{104, 105}}; .global .b8 format[] = {{{:d}, 0}};)",
                                                           fmt::join(format, ", ")),
                               .host_threads = 2});
  EXPECT_EQ(outcome.printed,
            "0| 1.50|hi|123456789%\n-1| 1.50|hi|123456789%\n-2| 1.50|hi|123456789%\n");
}

TEST(PtxMemory, OneGenericLoadReachesFourSpaces) {
  expect_words({.body = R"(
    .local .b32 own; st.local.u32 [own], 10; st.shared.u32 [slot], 11;
    cvta.local.u64 d0, own; and.b32 r0, tid, 3;
    setp.eq.u32 p, r0, 1; cvt.u64.u32 d1, slot; @p cvta.shared.u64 d0, d1;
    setp.eq.u32 p, r0, 2; @p add.u64 d0, in, 48;
    setp.eq.u32 p, r0, 3; @p ld.global.u64 d0, [pointer];
    ld.u32 r1, [d0]; isspacep.shared p, d0; @p add.u32 r1, r1, 100; st.global.u32 [mine], r1;)",
                .declarations =
                    ".const .b32 table[2] = {0, 13}; .global .u64 pointer = generic(table) + 4;"},
               64, [](std::uint32_t i) { return 10 + i % 4 + (i % 4 == 1 ? 100 : 0); });
}

TEST(PtxMemory, AStoreToABufferThatWasReadStartsTheLaunchAgain) {
  // The additions would show twice if the first attempt were not taken back.
  for (const std::uint32_t threads : {1, 2}) {
    expect_words({.body = R"(
      red.global.add.u32 [out], 1; mad.wide.u32 d0, block, 4, in; ld.global.u32 r0, [d0];
      setp.eq.u32 p, block, 7; @p st.global.u32 [d0], 0;)",
                  .sizes = {1, 8},
                  .host_threads = threads},
                 1, [](std::uint32_t) { return 8; });
  }
}

TEST(PtxMemory, AtomicsKeepTheOrderOfTheBlocksOnTwoThreads) {
  expect_words({.body = "atom.global.add.u32 r0, [out], 1; mad.wide.u32 d0, block, 4, out; "
                        "st.global.u32 [d0 + 4], r0;",
                .sizes = {1, 200},
                .host_threads = 2},
               201, [](std::uint32_t i) { return i == 0 ? 200 : i - 1; });
}

TEST(PtxClusters, EachBlockMulticastsHalfOfATile) {
  expect_words({R"(
    @first mbarrier.init.shared.b64 [bar], 1; barrier.cluster.arrive; barrier.cluster.wait;
    @first mbarrier.arrive.expect_tx.shared.b64 _, [bar], 512; mad.lo.u32 r0, block, 256, s; mul.lo.u32 r1, block, 8;
    @first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [r0], [map, {28, r1}], [bar], 3;
    WAIT(bar, 0) ld.shared.u32 r2, [slot]; mad.wide.u32 d0, block, 512, mine; st.global.u32 [d0], r2;)",
                {128, 2, 2}},
               256, [](std::uint32_t i) { return i % 8 < 4 ? i % 128 / 8 * 32 + 28 + i % 8 : 0; });
}

TEST(PtxClusters, AnAsynchronousStoreSignalsItsPeer) {
  expect_words({R"(
    @first mbarrier.init.shared.b64 [bar], 1; barrier.cluster.arrive; barrier.cluster.wait;
    @first mbarrier.arrive.expect_tx.shared.b64 _, [bar], 160; xor.b32 r0, block, 1; mad.lo.u32 r1, block, 100, tid;
    mapa.shared::cluster.u32 r2, slot, r0; mapa.shared::cluster.u32 r3, bar, r0;
    st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [r2], r1, [r3];
    WAIT(bar, 0) ld.shared.u32 r4, [slot]; mad.wide.u32 d0, block, 160, mine; st.global.u32 [d0], r4;)",
                {40, 2, 2}},
               80, [](std::uint32_t i) { return i < 40 ? 100 + i : i - 40; });
}

TEST(PtxCopies, ABulkCopyAddsToMemory) {
  expect_words({R"(
    st.shared.u32 [slot], tid; fence.proxy.async; bar.sync 0;
    @first cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [out], [s], 256;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;)",
                {64, 3}},
               64, [](std::uint32_t i) { return 3 * i; });
}

TEST(PtxCopies, AShortSourceIsFilledWithZeros) {
  expect_words({R"(
    mad.lo.u32 r0, tid, 16, s; mul.lo.u32 r1, tid, 4; cp.async.cg.shared.global [r0], [in + 16], 16, r1; cp.async.wait_all;
    ld.shared.v4.u32 {r4, r5, r6, r7}, [r0]; mad.wide.u32 d0, tid, 16, out; st.global.v4.u32 [d0], {r4, r5, r6, r7};)",
                {5}},
               20, [](std::uint32_t i) { return i % 4 < i / 4 ? 4 + i % 4 : 0; });
}

TEST(PtxMatrices, WgmmaNegatesAndKeepsTwoAccumulators) {
  // All of A and B is 1, so that each product adds 16.
  expect_words({R"(
    mad.lo.u32 r8, tid, 16, s; mov.b32 r9, 0x3c003c00; st.shared.v4.b32 [r8], {r9, r9, r9, r9};
    shr.u32 r8, s, 4; cvt.u64.u32 d0, r8; or.b64 d0, d0, 0x1000080000; fence.proxy.async; bar.sync 0;
    wgmma.fence.sync.aligned; mov.u32 r10, 0;
    loop: setp.ne.u32 p, r10, 0;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r0, r1, r2, r3}, d0, d0, p, -1, 1, 0, 0;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r4, r5, r6, r7}, {r9, r9, r9, r9}, d0, p, -1, -1, 0;
    add.u32 r10, r10, 1; setp.lt.u32 p, r10, 20; @p bra loop;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    cvt.rni.s32.f32 r3, r3; cvt.rni.s32.f32 r6, r6; st.global.u32 [mine], r3; st.global.u32 [mine + 512], r6;)",
                {128}},
               256, [](std::uint32_t i) { return i < 128 ? -320 : 320; });
}

TEST(PtxMatrices, TheProfileGivesTheSum) {
  // Each row is 1 and fifteen times 2^-25. Ampere keeps 24 bits below the largest term and cuts
  // those products off; Hopper keeps 25, and then cuts their sum to 3 * 2^-23.
  const std::string body = R"(
    and.b32 r0, tid, 3; setp.eq.u32 p, r0, 0; selp.b32 r1, 0x0c003c00, 0x0c000c00, p; selp.b32 r2, 0x08003c00, 0x08000800, p;
    mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {r1, r1, 0x0c000c00, 0x0c000c00}, {r2, 0x08000800}, {0, 0, 0, 0};
    st.global.u32 [mine], r4;)";
  expect_words({.body = body, .sizes = {32}, .profile = "sm80"}, 32,
               [](std::uint32_t) { return 0x3f800000; });
  expect_words({.body = body, .sizes = {32}, .profile = "sm90"}, 32,
               [](std::uint32_t) { return 0x3f800003; });
}

TEST(PtxFloats, FusingCanBeTurnedOffAndIsNoted) {
  // (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, whose last term a rounded product loses.
  Snippet snippet{
      "add.u32 r0, tid, 0x3f800800; mul.f32 r1, r0, r0; sub.f32 r2, r1, 1.0; st.global.u32 [out], "
      "r2;",
      {1}};
  const Outcome fused = run(snippet);
  EXPECT_EQ(fused.out[0], 0x3a000400);
  EXPECT_THAT(fused.caveats, testing::ElementsAre(simt::Inexactness::fusion));
  snippet.options.fuses = false;
  EXPECT_EQ(run(snippet).out[0], 0x3a000000);
}

TEST(PtxIntegers, PairsDoNotCarryIntoEachOther) {
  expect_words({R"(
    add.u32 r0, tid, 0x7ffffffe; add.s16x2 r1, r0, 0x00010003; min.s16x2 r2, r0, 0x00050005;
    max.u16x2 r3, r0, 0x80000005; max.relu.s16x2 r4, r0, 0xffffffff; st.global.v4.u32 [out], {r1, r2, r3, r4};)",
                {1}},
               4, [](std::uint32_t i) {
                 return std::array<std::uint32_t, 4>{0x80000001, 0x0005fffe, 0x8000fffe,
                                                     0x7fff0000}[i];
               });
}

TEST(PtxRegisters, AResultMayTakeThePlaceOfItsOperands) {
  expect_words({R"(
    cvt.u64.u32 d0, tid; shl.b64 d0, d0, 32; or.b64 d0, d0, 5; shr.u64 d0, d0, 1; sub.u64 d0, d0, 3;
    mov.b64 {r0, r1}, d0; mov.b64 d0, {r1, r0}; mad.wide.u32 d1, tid, 8, out; st.global.u64 [d1], d0;)"},
               128, [](std::uint32_t i) {
                 const Bits value = ((Bits{i / 2} << 32 | 5) >> 1) - 3;
                 return static_cast<std::uint32_t>(i % 2 == 0 ? value >> 32 : value);
               });
}

}  // namespace
}  // namespace coopref::ptx
