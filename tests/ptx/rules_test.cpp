// Each rule has a kernel that breaks it, and a twin that does not. `<<faulty||mended>>` marks where
// they differ.
#include <regex>

#include <gmock/gmock.h>

#include "tests/ptx/harness.h"

namespace coopref::ptx {
namespace {

struct Twins {
  std::string name;
  Rule rule;
  std::string words;  // of the message
  Sizes sizes;
  std::string body;
};

std::string variant(const Twins& twins, bool faulty) {
  return std::regex_replace(twins.body, std::regex(R"(<<([^|]*)\|\|([^>]*)>>)"),
                            faulty ? "$1" : "$2");
}

// Parts that several kernels have.
const std::string one_mbarrier = "@first mbarrier.init.shared.b64 [bar], 1; bar.sync 0;\n";
const std::string expect_box = "@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;\n";
const std::string load_box =
    "@first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [map, "
    "{0, 0}], [bar];\n";
const std::string cluster_sync = "barrier.cluster.arrive; barrier.cluster.wait;\n";
/// A and B of a 64 x 8 x 16 product are the zeros at `s`, with the descriptor d0.
const std::string zeroed_tile = R"(
  mad.lo.u32 r8, tid, 16, s; st.shared.v4.b32 [r8], {0, 0, 0, 0}; st.shared.v4.b32 [r8+2048], {0, 0, 0, 0};
  shr.u32 r9, s, 4; cvt.u64.u32 d0, r9; or.b64 d0, d0, 0x1000080000;
)";
const std::string ready_tile = zeroed_tile + "fence.proxy.async; bar.sync 0;\n";
const std::string wgmma = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {r0, r1, r2, r3}, ";
const std::string multiply = "wgmma.fence.sync.aligned;" + wgmma +
                             "d0, d0, 0, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;\n";
const std::string wgmma_wait = "wgmma.wait_group.sync.aligned 0;\n";
/// What follows the name of an mma.sp whose metadata is r1, up to its selector.
const std::string small_sparse =
    ".sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r4, r5}, {tid, tid}, {tid, tid}, {tid, tid}, "
    "r1, ";
/// The first two of each four lanes get valid metadata, and the others this.
std::string metadata_of_lanes_0_and_1(const std::string& others) {
  return "ld.global.u32 r0, [blank]; and.b32 r2, tid, 2; setp.eq.u32 p, r2, 0; "
         "selp.b32 r1, 0x44444444, " +
         others + ", p;";
}
/// Thread 0 copies `map` to `blank`, by way of shared memory.
const std::string copied_map = one_mbarrier + R"(
  mad.wide.u32 d0, tid, 4, map; ld.u32 r0, [d0]; st.shared.u32 [slot], r0; bar.warp.sync -1;
)";
const std::string load_by_copied_map = expect_box + R"(
  @first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [s+1024], [blank, {0, 0}], [bar];
  WAIT(bar, 0))";
const std::string publish_map =
    "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
    "[blank], [s], 128;\n";

// clang-format off
const Twins all_twins[] = {
  // Addresses and values.
  {"PastABuffer", Rule::out_of_bounds, "writes bytes 4096 to 4099 of out, which has 4096", {},
   "st.global.u32 [mine + <<3844||3840>>], tid;"},
  {"BeforeABuffer", Rule::out_of_bounds, "reads bytes -4 to -1 of out", {}, "ld.global.u32 r0, [mine + <<-4||0>>];"},
  {"NullPointer", Rule::out_of_bounds, "the address 0x0, which lies in no allocation", {},
   "mov.u64 d0, <<0||in>>; ld.u32 r0, [d0];"},
  {"PastSharedMemory", Rule::out_of_bounds, "of shared memory, which has 4160", {},
   "st.shared.u32 [slot + <<3908||3904>>], tid;"},
  {"PastLocalMemory", Rule::out_of_bounds, "bytes 16 to 19 of local memory, which has 16", {},
   ".local .align 4 .b8 stack[16]; st.local.u32 [stack + <<16||12>>], tid;"},
  {"CopyFromBeyond", Rule::out_of_bounds, "reads bytes 4096 to 4099 of in", {},
   "cp.async.ca.shared.global [slot], [in + 4096], 4, <<4||0>>; cp.async.wait_all;"},
  {"Vector", Rule::misaligned, "byte 8 of in is no multiple of 16", {}, "ld.global.v4.u32 {r0, r1, r2, r3}, [in + <<8||16>>];"},
  {"UnwrittenShared", Rule::uninitialized, "it comes from ld.shared", {},
   "<<||st.shared.u32 [slot], 1;>> ld.shared.u32 r0, [slot]; st.global.u32 [mine], r0;"},
  {"UnwrittenRegister", Rule::uninitialized, "thread 1): an undefined value reaches byte 4 of out", {},
   "<<@first||>> mov.u32 r0, 1; st.global.u32 [mine], r0;"},
  {"BranchOnUnwritten", Rule::uninitialized, "decides what runs", {},
   "ld.global.u32 r0, [<<blank||in>>]; setp.eq.u32 p, r0, 0; @p exit;"},
  {"HalfOfAWord", Rule::uninitialized, "reaches byte 2 of out", {},
   "ld.global.u32 r0, [blank]; prmt.b32 r1, tid, r0, <<0x5410||0x1010>>; st.global.u32 [mine], r1;"},
  {"DivisionByZero", Rule::uninitialized, "it comes from div", {},
   "div.u32 r0, 100, tid; <<||@!first>> st.global.u32 [mine], r0;"},
  {"ThroughAProduct", Rule::uninitialized, "reaches byte 0 of out", {32}, R"(
   ld.global.u32 r0, [<<blank||in>>];
   mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {tid, tid}, {r0}, {0f00000000, 0f00000000, 0f00000000, 0f00000000};
   st.global.u32 [mine], r4;)"},
  {"ThroughWgmma", Rule::uninitialized, "it comes from ld.global", {128},
   zeroed_tile + "ld.global.u32 r0, [<<blank||in>>]; @first st.shared.u32 [s], r0; fence.proxy.async; bar.sync 0;" +
   multiply + wgmma_wait + "st.global.u32 [mine], r0;"},
  {"ThroughASparseProduct", Rule::uninitialized, "reaches byte 0 of out", {32}, R"(
   ld.global.u32 r0, [blank]; and.b32 r1, tid, 1; setp.eq.u32 p, r1, 0; selp.b32 r0, 0, r0, p; mov.b32 r1, <<0x44484444||0x44444444>>;
   mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r4, r5}, {tid, tid}, {r0, r0}, {tid, tid}, r1, 0;
   st.global.u32 [mine], r5;)"},
  {"UnwrittenMetadata", Rule::uninitialized, "thread 2): an undefined value decides the metadata", {32},
   metadata_of_lanes_0_and_1("r0") + "mma.sp" + small_sparse + "<<2||1>>;"},
  {"OnePlaceTwice", Rule::sparse_metadata, "thread 3): bits 4 to 7 of the metadata are 0b0101, but the two indices must differ", {32},
   metadata_of_lanes_0_and_1("0x44444454") + "mma.sp" + small_sparse + "<<3||0>>;"},
  {"MetadataOutOfOrder", Rule::sparse_metadata, "0b0001, but ordered metadata needs the lower index first", {32},
   "mov.b32 r1, 0x44444441; mma.sp<<::ordered_metadata||>>" + small_sparse + "0;"},
  {"HalvesOfTwoTf32", Rule::sparse_metadata, "0b1001, but tf32 takes only", {32},
   "mov.b32 r1, <<0x444e4449||0x444e4444>>; mma.sp.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {r4, r5, r6, r7}, {tid, tid}, {tid, tid}, {tid, tid, tid, tid}, r1, 0;"},
  {"MetadataOfWgmma", Rule::sparse_metadata, "thread 97): bits 0 to 3", {128}, ready_tile + R"(
   setp.eq.u32 p, tid, <<97||98>>; selp.b32 r4, 0, 0x44444444, p; wgmma.fence.sync.aligned;
   wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {r0, r1, r2, r3}, d0, d0, r4, 0, 0, 1, 1, 0, 0;
   wgmma.commit_group.sync.aligned;)" + wgmma_wait},
  {"Trap", Rule::unreachable, "thread 63): the kernel traps", {}, "setp.eq.u32 p, tid, <<63||64>>; @p trap;"},
  {"EndlessLoop", Rule::step_limit, "still running", {32}, "mov.u32 r0, 0; loop: add.u32 r0, r0, 2; setp.ne.u32 p, r0, <<7||8>>; @p bra loop;"},

  // Races of threads.
  {"BetweenWarps", Rule::data_race, "reads byte 128 of shared memory, which st.shared", {},
   "st.shared.u32 [slot], tid; bar.sync 0; xor.b32 r0, slot, 128; ld.shared.u32 r1, [r0]; <<||bar.sync 0;>> setp.ge.u32 p, tid, 32; @p st.shared.u32 [slot], 0;"},
  {"BetweenLanes", Rule::data_race_in_subgroup, "thread 0): reads byte 4", {},
   "st.shared.u32 [slot], tid; <<||bar.warp.sync -1;>> xor.b32 r0, slot, 4; ld.shared.u32 r1, [r0];"},
  {"BarrierOfOtherLanes", Rule::data_race_in_subgroup, "reads byte 64", {32}, R"(
   st.shared.u32 [slot], tid; setp.lt.u32 p, tid, 16; selp.b32 r2, 0xffff, 0xffff0000, p; bar.warp.sync r2;
   xor.b32 r0, slot, <<64||4>>; @p ld.shared.u32 r1, [r0];)"},
  {"BetweenBlocks", Rule::data_race, "(block (1,0,0), thread 0): writes byte 0 of out", {32, 2},
   "mad.wide.u32 d0, block, <<0||128>>, mine; st.global.u32 [d0], block;"},
  {"StoreAfterOtherBlocksLoad", Rule::data_race, "writes byte 0 of in, which ld.global", {32, 3},
   "ld.global.u32 r0, [in]; setp.eq.and.u32 p, block, 2, first; @p st.global.u32 [in + <<0||4>>], 9;"},
  {"OneValue", Rule::same_value_race, "with the same value", {}, "<<||@first>> st.global.u32 [out], 7;"},
  {"ArriveDoesNotWait", Rule::data_race, "which ld.shared", {}, R"(
   setp.lt.u32 p, tid, 32; @p bra reader;
   st.shared.u32 [slot], tid; bar.arrive 1, 64; exit;
   reader: bar.<<arrive||sync>> 1, 64; ld.shared.u32 r0, [slot + 128];)"},
  {"EndingReleasesNothing", Rule::data_race, "which st.shared", {}, R"(
   setp.lt.u32 p, tid, 32; @p bra reader;
   st.shared.u32 [slot], tid; <<||bar.arrive 0, 64;>> exit;
   reader: bar.sync 0, 64; ld.shared.u32 r0, [slot + 128];)"},
  {"EndingShowsOnlyThatLoadsAreOver", Rule::data_race, "which st.global", {}, R"(
   setp.lt.u32 p, tid, 32; @p bra stays;
   <<st.global.u32 [mine], tid||ld.global.u32 r0, [mine]>>; exit;
   stays: bar.sync 0; st.global.u32 [mine + 128], tid;)"},
  {"FlagWithoutRelease", Rule::data_race, "reads byte 4 of out", {1, 2}, R"(
   setp.eq.u32 p, block, 1; @p bra reader;
   st.global.u32 [out + 4], 5; st.<<relaxed||release>>.gpu.global.u32 [out], 1; exit;
   reader: ld.acquire.gpu.global.u32 r0, [out]; setp.eq.u32 p, r0, 0; @p bra reader; ld.global.u32 r1, [out + 4];)"},
  {"FlagWithoutAcquire", Rule::data_race, "reads byte 4 of out", {1, 2}, R"(
   setp.eq.u32 p, block, 1; @p bra reader;
   st.global.u32 [out + 4], 5; membar.gl; atom.global.exch.b32 r0, [out], 1; exit;
   reader: ld.volatile.global.u32 r0, [out]; setp.eq.u32 p, r0, 0; @p bra reader; <<||membar.gl;>> ld.global.u32 r1, [out + 4];)"},
  {"LoadBeforeARelaxedFlag", Rule::data_race, "writes byte 4 of out, which ld.global", {1, 2}, R"(
   setp.eq.u32 p, block, 1; @p bra writer;
   ld.global.u32 r1, [out + 4]; bar.sync 0; st.<<relaxed||release>>.gpu.global.u32 [out], 1; exit;
   writer: ld.acquire.gpu.global.u32 r0, [out]; setp.eq.u32 p, r0, 0; @p bra writer; st.global.u32 [out + 4], 5;)"},
  {"FenceOfTheBlockOnly", Rule::data_race, "reads byte 4 of out", {1, 2}, R"(
   setp.eq.u32 p, block, 1; @p bra reader;
   st.global.u32 [out + 4], 5; membar.<<cta||gl>>; red.global.add.u32 [out], 1; exit;
   reader: ld.volatile.global.u32 r0, [out]; setp.eq.u32 p, r0, 0; @p bra reader; membar.gl; ld.global.u32 r1, [out + 4];)"},
  {"AtomicsOfTheBlockOnly", Rule::data_race, "writes byte 0 of out", {32, 2}, "red.global.<<cta||gpu>>.add.u32 [out], 1;"},
  {"AfterManyEvents", Rule::data_race, "writes byte 2048 of shared memory, which ld.shared", {}, R"(
   setp.lt.u32 p, tid, 32; @!p bra late;
   ld.shared.u32 r0, [s + 2048]; mov.u32 r1, 0;
   loop: ld.shared.u32 r0, [slot]; ld.shared.u32 r0, [slot + 128]; xor.b32 slot, slot, 4; add.u32 r1, r1, 1; setp.lt.u32 q, r1, 5000; @q bra loop;
   late: <<||bar.sync 0;>> setp.eq.u32 p, tid, 32; @p st.shared.u32 [s + 2048], 1;)"},

  // Waiting.
  {"HalfAWarpAtABarrier", Rule::divergent, "lanes 0xffff of warp 0", {32},
   "setp.lt.u32 p, tid, 16; @p bra other; <<bar||barrier>>.sync 0; exit; other: <<bar||barrier>>.sync 0;"},
  {"ProductWithoutALane", Rule::divergent, "lane 0 has ended", {32},
   "<<@first exit;||>> mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r0, r1}, {tid, tid}, {tid}, {tid, tid};"},
  {"WgmmaWithoutAWarp", Rule::divergent, "for the rest of the warpgroup", {128},
   ready_tile + "setp.ge.u32 p, tid, <<96||128>>; @p exit;" + multiply + wgmma_wait},
  {"TwoBarriers", Rule::deadlock, "for barrier 1, which has 32 of 64 threads", {},
   "shr.u32 r0, tid, <<5||6>>; bar.sync r0, 64;"},
  {"TooManyBytesExpected", Rule::deadlock, "whose phase 0 lacks 0 of 1 arrivals and 256 bytes", {},
   one_mbarrier + "@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], <<512||256>>;" + load_box + "WAIT(bar, 0)"},
  {"FlagThatNobodySets", Rule::deadlock, "for memory that nothing changes", {32}, R"(
   @first bra writer;
   spin: ld.volatile.global.u32 r0, [out]; setp.eq.u32 p, r0, 0; @p bra spin; exit;
   writer: st.volatile.global.u32 [out + <<4||0>>], 1;)"},
  {"RegistersGivenUpTooLate", Rule::deadlock, "for 232 registers in each thread", {256, 2, 1, ".maxnreg 136"}, R"(
   setp.lt.u32 p, tid, 128; @p bra takes;
   <<bar.sync 0;||>> setmaxnreg.dec.sync.aligned.u32 40; <<||bar.sync 0;>> exit;
   takes: setmaxnreg.inc.sync.aligned.u32 232; bar.sync 0;)"},
  {"MoreRegistersThanTheBlockHas", Rule::deadlock, "for 240 registers in each thread", {384, 1, 1, ".maxntid 384 .minnctapersm 1"}, R"(
   setp.lt.u32 p, tid, 256; @p setmaxnreg.inc.sync.aligned.u32 240; @!p setmaxnreg.dec.sync.aligned.u32 <<32||24>>; bar.sync 0;)"},
  {"BarrierBeyond15", Rule::invalid_operand, "there is no barrier 16", {}, "bar.sync <<16||15>>;"},
  {"MapOfOtherRank", Rule::invalid_operand, "gives 1 coordinates to a tensor map of rank 2", {}, one_mbarrier + expect_box +
   "@first cp.async.bulk.tensor.<<1d||2d>>.shared::cluster.global.mbarrier::complete_tx::bytes [s], [map, {0<<||, 0>>}], [bar]; WAIT(bar, 0)"},
  {"DescriptorsThatDiffer", Rule::non_uniform, "warp 1 has another descriptor", {128},
   ready_tile + "setp.eq.u32 p, tid, <<40||200>>; @p add.u64 d0, d0, 1;" + multiply + wgmma_wait},

  // cp.async
  {"OwnCopyNotWaitedFor", Rule::async_race, "needs cp.async.wait_group", {},
   "cp.async.ca.shared.global [slot], [in], 4; cp.async.commit_group; <<bar.sync 0||cp.async.wait_group 0>>; ld.shared.u32 r0, [slot];"},
  {"CopyNotCommitted", Rule::async_race, "needs cp.async.wait_group", {},
   "cp.async.ca.shared.global [slot], [in], 4; <<||cp.async.commit_group;>> cp.async.wait_group 0; ld.shared.u32 r0, [slot];"},
  {"OneGroupTooFew", Rule::async_race, "reads byte 256", {}, R"(
   cp.async.ca.shared.global [slot], [in], 4; cp.async.commit_group;
   cp.async.ca.shared.global [slot + 256], [in], 4; cp.async.commit_group; cp.async.commit_group;
   cp.async.wait_group <<2||1>>; ld.shared.u32 r0, [slot]; ld.shared.u32 r0, [slot + 256];)"},
  {"BarrierBeforeTheWait", Rule::async_race, "and then a barrier for others", {},
   "cp.async.ca.shared.global [slot], [in], 4; <<bar.sync 0;||>> cp.async.wait_all; <<||bar.sync 0;>> xor.b32 r0, slot, 4; ld.shared.u32 r1, [r0];"},
  {"SourceChangedEarly", Rule::async_race, "of out, which cp.async", {},
   "cp.async.ca.shared.global [slot], [mine], 4; <<||cp.async.wait_all;>> st.global.u32 [mine], 1;"},
  {"PlainArrivalForACopy", Rule::async_race, "which cp.async", {}, R"(
   @first mbarrier.init.shared.b64 [bar], 64; bar.sync 0; cp.async.ca.shared.global [slot], [in], 4;
   <<mbarrier.arrive.shared.b64 _,||cp.async.mbarrier.arrive.noinc.shared.b64>> [bar]; WAIT(bar, 0) ld.shared.u32 r0, [s];)"},

  // Bulk copies and mbarriers.
  {"BoxReadEarly", Rule::async_race, "needs a wait for the phase of its mbarrier", {32},
   one_mbarrier + expect_box + load_box + "<<||WAIT(bar, 0)>> ld.shared.u32 r0, [slot]; WAIT(bar, 0)"},
  {"TryThatMayFail", Rule::async_race, "cp.async.bulk.tensor", {}, one_mbarrier + expect_box + load_box +
   "mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @p bra ready; <<||WAIT(bar, 0)>> ready: ld.shared.u32 r0, [slot]; WAIT(bar, 0)"},
  {"TestAfterAnotherThreadHasWaited", Rule::out_of_bounds, "bytes -4 to -1 of out", {}, one_mbarrier + expect_box + load_box +
   "@!first bra others; WAIT(bar, 0) others: <<||bar.sync 0;>> mbarrier.test_wait.parity.shared.b64 p, [bar], 0;"
   "@!p ld.global.u32 r0, [out - 4];"},
  {"CopyPublishesOnlyItself", Rule::data_race, "reads byte 1024", {}, one_mbarrier + "<<" + expect_box + "||>>" +
   "@first st.shared.u32 [s + 1024], 1; <<||" + expect_box + ">>" + load_box + "WAIT(bar, 0) setp.ge.u32 p, tid, 32; @p ld.shared.u32 r0, [s + 1024];"},
  {"BlockEndsDuringAStore", Rule::async_race, "its block may end", {},
   "st.shared.u32 [slot], tid; fence.proxy.async; bar.sync 0; @first cp.async.bulk.global.shared::cta.bulk_group [out], [s], 256;"
   "cp.async.bulk.commit_group; <<||cp.async.bulk.wait_group.read 0;>>"},
  {"WaitOnlyForTheSource", Rule::async_race, "without .read", {},
   "st.shared.u32 [slot], tid; fence.proxy.async; bar.sync 0; @first cp.async.bulk.global.shared::cta.bulk_group [out], [s], 256;"
   "cp.async.bulk.commit_group; cp.async.bulk.wait_group<<.read||>> 0; @first ld.global.u32 r0, [out];"},
  {"StoreThenBulkCopy", Rule::proxy_fence, "no fence.proxy.async lies between", {},
   "st.shared.u32 [slot], tid; fence.proxy.async<<.global||.shared::cta>>; bar.sync 0; @first cp.async.bulk.global.shared::cta.bulk_group [out], [s], 256;"
   "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"},
  {"FenceOfTheWrongThread", Rule::proxy_fence, "which st.shared", {},
   "st.shared.u32 [slot], tid; bar.sync 0; @<<!||>>first fence.proxy.async; @first cp.async.bulk.global.shared::cta.bulk_group [out], [s], 256;"
   "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"},
  {"LoadThenBulkCopy", Rule::read_proxy, "which ld.shared", {},
   "ld.shared.u32 r0, [slot]; <<||fence.proxy.async;>>" + one_mbarrier + expect_box + load_box + "WAIT(bar, 0)"},
  {"MapNotAcquired", Rule::tensor_map_fence, "of blank", {32},
   copied_map + publish_map + "fence.proxy.tensormap::generic.acquire.gpu [blank + <<128||0>>], 128;" + load_by_copied_map},
  {"MapNotReleased", Rule::tensor_map_fence, "which st.global", {32}, copied_map +
   "mad.wide.u32 d1, tid, 4, blank; st.global.u32 [d1], r0; <<||fence.proxy.tensormap::generic.release.gpu;>> bar.sync 0;"
   "fence.proxy.tensormap::generic.acquire.gpu [blank], 128;" + load_by_copied_map},
  {"MapAcquiredBeforeItsRelease", Rule::tensor_map_fence, "which st.global", {32}, copied_map + R"(
   mad.wide.u32 d1, tid, 4, blank; st.global.u32 [d1], r0; bar.sync 0;
   fence.proxy.tensormap::generic.acquire.gpu [blank], 128; fence.proxy.tensormap::generic.release.gpu;
   <<||fence.proxy.tensormap::generic.acquire.gpu [blank], 128;>>)" + load_by_copied_map},
  {"MapAcquiredBeforeTheBarrier", Rule::tensor_map_fence, "of blank", {33}, copied_map + R"(
   setp.eq.u32 p, tid, 32; @p bra acquires;)" + publish_map + R"(
   acquires: <<||bar.sync 0;>> @p fence.proxy.tensormap::generic.acquire.gpu [blank], 128; bar.sync 0;)" + load_by_copied_map},
  {"MapFromAnotherBlock", Rule::tensor_map_fence, "of blank", {32, 2}, copied_map + R"(
   setp.eq.u32 p, block, 1; @p bra user;)" + publish_map + R"(
   @first st.release.gpu.global.u32 [out], 1; exit;
   user: fence.proxy.tensormap::generic.acquire.gpu [blank], 128;
   spin: ld.acquire.gpu.global.u32 r1, [out]; setp.eq.u32 p, r1, 0; @p bra spin;
   <<||fence.proxy.tensormap::generic.acquire.gpu [blank], 128;>>)" + load_by_copied_map},
  {"NeverInitialized", Rule::mbarrier_state, "is not initialized", {},
   one_mbarrier + "@first mbarrier.arrive.shared.b64 _, [bar + <<8||0>>];"},
  {"InitializedWithoutABarrier", Rule::data_race, "which mbarrier.init", {},
   "@first mbarrier.init.shared.b64 [bar], 1; <<||bar.sync 0;>> setp.eq.u32 p, tid, 32; @p mbarrier.arrive.shared.b64 _, [bar];"},
  {"Overwritten", Rule::mbarrier_state, "has been overwritten", {},
   one_mbarrier + "@first st.shared.u32 [bar + <<4||8>>], 0; @first mbarrier.arrive.shared.b64 _, [bar];"},
  {"TooManyArrivals", Rule::mbarrier_state, "gets 2 arrivals", {},
   one_mbarrier + "@first mbarrier.arrive.shared.b64 _, [bar], <<2||1>>;"},
  {"ArrivalOfTheNextPhase", Rule::mbarrier_phase, "so it could count there", {},
   one_mbarrier + "@first mbarrier.arrive.shared.b64 _, [bar]; <<||@!first exit; WAIT(bar, 0)>> @first mbarrier.arrive.shared.b64 _, [bar];"},
  {"WaiterLeftBehind", Rule::mbarrier_phase, "may still wait for the phase before", {}, one_mbarrier + R"(
   setp.eq.u32 p, tid, 32; WAIT(bar, 1) <<||bar.sync 0;>> setp.ne.u32 q, tid, 0; @q exit;
   mbarrier.arrive.shared.b64 _, [bar];)"},

  // Clusters.
  {"PeerNotStarted", Rule::absent_block, "may not have started", {1, 2, 2},
   "<<||barrier.cluster.arrive.relaxed; barrier.cluster.wait;>> xor.b32 r0, block, 1; mapa.shared::cluster.u32 r1, s, r0; st.shared::cluster.u32 [r1], 1;" + cluster_sync},
  {"PeerEnded", Rule::absent_block, "may have ended", {1, 2, 2},
   cluster_sync + "xor.b32 r0, block, 1; mapa.shared::cluster.u32 r1, s, r0; st.shared::cluster.u32 [r1], 1; <<||" + cluster_sync + ">>"},
  {"RelaxedClusterBarrier", Rule::data_race, "which st.shared", {1, 2, 2},
   "st.shared.u32 [s], 1; barrier.cluster.arrive<<.relaxed||>>; barrier.cluster.wait; xor.b32 r0, block, 1; mapa.shared::cluster.u32 r1, s, r0;"
   "ld.shared::cluster.u32 r2, [r1];" + cluster_sync},
  {"PeerEndsWithoutArriving", Rule::data_race, "which st.shared::cluster", {1, 2, 2}, cluster_sync + R"(
   setp.eq.u32 p, block, 0; @p bra reader;
   mapa.shared::cluster.u32 r1, s, 0; st.shared::cluster.u32 [r1], 1; <<||barrier.cluster.arrive;>> exit;
   reader:)" + cluster_sync + "ld.shared.u32 r0, [s];"},
  {"RemoteArrival", Rule::narrow_scope, "with the scope .cta", {1, 2, 2},
   "mbarrier.init.shared.b64 [bar], 1; fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
   "xor.b32 r0, block, 1; mapa.shared::cluster.u32 r1, bar, r0; mbarrier.arrive<<||.release.cluster>>.shared::cluster.b64 _, [r1]; WAIT(bar, 0)"},

  // wgmma
  {"TileStoredWithoutAFence", Rule::proxy_fence, "wgmma.mma_async", {128},
   zeroed_tile + "<<||fence.proxy.async;>> bar.sync 0;" + multiply + wgmma_wait},
  {"TileStoredWithoutABarrier", Rule::async_race, "no barrier orders that before this asynchronous operation", {128},
   zeroed_tile + "fence.proxy.async; <<||bar.sync 0;>>" + multiply + wgmma_wait},
  {"TileCopiedWithoutAFence", Rule::cp_async_proxy, "which cp.async", {128},
   ready_tile + "cp.async.ca.shared.global [slot], [in], 4; cp.async.wait_all; <<||fence.proxy.async;>> bar.sync 0;" + multiply + wgmma_wait},
  {"TileOverwrittenEarly", Rule::async_race, "needs wgmma.wait_group", {128},
   ready_tile + multiply + "wgmma.wait_group.sync.aligned <<1||0>>; bar.sync 0; st.shared.u32 [slot], 1;" + wgmma_wait},
  {"TileOfTheOtherWarpgroup", Rule::async_race, "a barrier for other warpgroups", {256},
   "setp.ge.u32 p, tid, 128; and.b32 tid, tid, 127; @p bra ready;" + zeroed_tile +
   "ready: shr.u32 r9, s, 4; cvt.u64.u32 d0, r9; or.b64 d0, d0, 0x1000080000; fence.proxy.async; bar.sync 0;" +
   multiply + wgmma_wait + "<<||bar.sync 0;>> @p st.shared.u32 [slot], 0; "},
  {"RegistersOfAChangedEarly", Rule::wgmma_registers, "writes a register of A", {128},
   ready_tile + "add.u32 r4, tid, 1; wgmma.fence.sync.aligned;" + wgmma +
   "{r4, r4, r4, r4}, d0, 0, 1, 1, 0; wgmma.commit_group.sync.aligned; <<||" + wgmma_wait + ">> add.u32 r4, tid, 2;" + wgmma_wait},
  {"SumReadEarly", Rule::early_accumulator, "reads an accumulator", {128},
   ready_tile + multiply + "<<||" + wgmma_wait + ">> st.global.u32 [mine], r0;" + wgmma_wait},
  {"SumScaledAfterTheFence", Rule::wgmma_fence, "mul at", {128},
   ready_tile + multiply + wgmma_wait + "<<wgmma.fence.sync.aligned;||>> mul.f32 r0, r0, 2.0; <<||wgmma.fence.sync.aligned;>>" + wgmma +
   "d0, d0, 1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;" + wgmma_wait},
};
// clang-format on

class PtxRule : public testing::TestWithParam<Twins> {};

TEST_P(PtxRule, IsBrokenByTheFaultyTwinAlone) {
  using namespace testing;
  const Twins& twins = GetParam();
  const auto has_rule = StartsWith(fmt::format("{}: ", twins.rule));
  const Outcome faulty = run({variant(twins, true), twins.sizes});
  EXPECT_THAT(faulty.messages, Contains(AllOf(has_rule, HasSubstr(twins.words))));
  EXPECT_THAT(run({variant(twins, false), twins.sizes}).messages, IsEmpty());
  if (twins.sizes.blocks == twins.sizes.cluster) return;
  EXPECT_EQ(run({.body = variant(twins, true), .sizes = twins.sizes, .host_threads = 2}).messages,
            faulty.messages);
}

INSTANTIATE_TEST_SUITE_P(Twins, PtxRule, testing::ValuesIn(all_twins),
                         [](const auto& test) { return test.param.name; });

TEST(PtxRules, AllHaveTwins) {
  for (const Rule rule : all_of<Rule>()) {
    if (rule == Rule::vector_layout || rule == Rule::modified_matrix) continue;  // SPIR-V's
    const bool is_of_ptx = (rule >= Rule::async_race && can_be_allowed(rule)) ||
                           rule == Rule::invalid_operand || rule == Rule::mbarrier_state;
    EXPECT_TRUE(!is_of_ptx || std::ranges::count(all_twins, rule, &Twins::rule) > 0)
        << name_of(rule);
  }
}

TEST(PtxRules, OnlyBreachesEndARunThatDoesNotKeepGoing) {
  EXPECT_THAT(run({.body = "st.global.u32 [out], 7;", .keep_going = false}).messages,
              testing::ElementsAre(testing::StartsWith("same-value-race")));
  EXPECT_THROW(run({.body = "st.global.u32 [out], tid;", .keep_going = false}), UndefinedBehavior);
}

TEST(PtxRules, MessagesNameTheSourceLine) {
  const Outcome outcome =
      run({.body = R"(
    .loc 1 12 3
    .loc 2 40 1, function_name $L__name, inlined_at 1 12 3
    @first st.global.u32 [out - 4], 0;)",
           .declarations = R"(.file 1 "/src/kernel.py" .file 2 "/lib/standard.py")"});
  EXPECT_THAT(outcome.messages,
              testing::ElementsAre(
                  "out-of-bounds: st.global at standard.py:40, inlined at kernel.py:12 (k.ptx:18) "
                  "(block (0,0,0), thread 0): writes bytes -4 to -1 of out, which has 4096"));
}

}  // namespace
}  // namespace coopref::ptx
