#include <gtest/gtest.h>

#include "tests/memory/trace.h"

namespace coopref {
namespace {

TEST(RaceDetector, AgreesWithTheRelationsOfTheSpecification) {
  const char* asked = std::getenv("COOPREF_TRACES");
  const std::uint64_t count = asked ? std::stoull(asked) : 1000;
  std::uint64_t free_of_races = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    traces::Trace trace = traces::random_trace(seed);
    const std::size_t length = trace.instructions.size();
    while (true) {
      const auto first = first_race_by_model(trace);
      // With no room, it collects its garbage all the time.
      for (const std::size_t room : {0, 1000})
        ASSERT_EQ(first_race_by_detector(trace, room), first) << seed << ": " << format_as(trace);
      if (!first) break;
      trace.instructions.erase(trace.instructions.begin() + std::ptrdiff_t(*first));
    }
    free_of_races += trace.instructions.size() == length;
  }
  EXPECT_GT(free_of_races, count / 4);
  EXPECT_LT(free_of_races, count * 3 / 4);
}

using Cause = Race::Cause;
using Found = std::vector<std::pair<Cause, Reach>>;

/// Workgroups of two subgroups of 128 lanes.
struct Watched {
  static constexpr LaneSet everyone = lanes_below(128);

  explicit Watched(const MemoryUsage& usage = {}, std::uint32_t workgroups = 1)
      : detector({256, 128}, usage, workgroups) {}

  void begin(std::uint32_t index) { detector.begin_workgroup(workgroup = index); }

  /// Lane i takes the word `first + i * step`. A store's lanes all store `value`.
  Found access(std::uint32_t subgroup, LaneSet lanes, std::uint32_t first, std::uint32_t step,
               std::optional<std::uint32_t> value = {}) {
    std::array<std::uint64_t, 128> offsets{};
    for (std::uint32_t i = 0; i < 128; ++i) offsets[i] = 4 * (first + i * step);
    const std::vector<std::uint32_t> values(128, value.value_or(0));
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    const Access made{{workgroup, subgroup}, ++site, coherence};
    const LaneRow<std::uint64_t> row{lanes, offsets.data(), 4};
    Found found;
    for (const Race& race :
         value ? detector.write(memory, made, row, bytes) : detector.read(memory, made, row)) {
      found.emplace_back(race.cause, race.distance);
      last = race;
    }
    if (value)
      for_each_lane(lanes, [&](auto i) { std::memcpy(memory.data() + offsets[i], bytes, 4); });
    return found;
  }

  void count(std::uint32_t subgroup, const Semantics& semantics = {}) {
    const Agent agent{workgroup, subgroup, 0};
    EXPECT_TRUE(
        detector.atomic(memory, agent, 0, 0, 4, RaceDetector::Atomic::update, semantics).empty());
  }

  RaceDetector detector;
  Memory memory{"buffer", Bytes(1 << 20)};
  Coherence coherence;
  std::uint32_t workgroup = 0, site = 0;
  Race last{};
};

const Semantics on_buffers{Reach::device, storage_bit(Storage::buffer), true, true};
const Semantics on_shared{Reach::workgroup, storage_bit(Storage::shared), true, true};

TEST(RaceDetector, NamesBothSidesOfARace) {
  Watched run({}, 3);
  run.begin(1);
  EXPECT_EQ(run.access(0, Watched::everyone, 200, 1, 7), Found{});
  EXPECT_EQ(run.access(1, only_lane(100), 200 + 127, 0),
            (Found{{Cause::unordered, Reach::workgroup}}));
  EXPECT_EQ(run.last.offset, 4 * 327);
  EXPECT_EQ(run.last.agent, (Agent{1, 1, 100}));
  EXPECT_EQ(run.last.rival, (Agent{1, 0, 127}));
  EXPECT_EQ(run.last.rival_site, 1);
  EXPECT_TRUE(run.last.rival_wrote && !run.last.writes);

  run.begin(2);
  EXPECT_EQ(run.access(0, Watched::everyone, 130, 1), (Found{{Cause::unordered, Reach::device}}));
  EXPECT_EQ(run.last.agent, (Agent{2, 0, 70}));
  EXPECT_EQ(run.last.rival, Agent{1});
  EXPECT_EQ(run.last.rival_site, 1);
}

TEST(RaceDetector, TellsWhatASynchronizedAccessLacks) {
  for (const bool is_private : {false, true}) {
    const Coherence weak{is_private, Reach::invocation};
    MemoryUsage usage;
    usage.note_store(Storage::buffer, weak);
    Watched run(usage);
    run.coherence = weak;
    run.access(0, 1, 0, 0, 7);
    run.detector.control_barrier(on_buffers);
    run.coherence = {};
    EXPECT_EQ(run.access(1, 1, 0, 0),
              (Found{{is_private ? Cause::private_access : Cause::not_visible, Reach::workgroup}}));
  }
}

TEST(RaceDetector, StoresOfOneValueHideNoOtherRace) {
  Watched run({}, 2);
  EXPECT_EQ(run.access(0, Watched::everyone, 5, 0, 7),
            (Found{{Cause::same_value, Reach::subgroup}}));
  EXPECT_EQ(run.access(1, 1, 5, 0, 7), (Found{{Cause::same_value, Reach::workgroup}}));
  EXPECT_EQ(run.access(1, 1, 5, 0, 8), (Found{{Cause::unordered, Reach::workgroup}}));
  run.begin(1);
  EXPECT_EQ(run.access(0, 1, 5, 0, 8), (Found{{Cause::same_value, Reach::device}}));
  EXPECT_EQ(run.access(0, 1, 5, 0, 9), (Found{{Cause::unordered, Reach::device}}));
}

TEST(RaceDetector, AMatrixMayBeUpdatedInPlaceByItsOwnScopeOnly) {
  const auto races = [](std::uint32_t stored_tile, std::uint32_t subgroup) {
    Watched run;
    const Lines tile{0, 32, 64, 16};
    run.detector.read(run.memory, {.agent = {0, 0}, .tile = 1}, tile);
    const Access store{{0, subgroup}, 1, {}, run.detector.new_store(), stored_tile};
    return !run.detector.write(run.memory, store, tile, nullptr).empty();
  };
  EXPECT_FALSE(races(1, 0));
  EXPECT_TRUE(races(2, 0));
  EXPECT_TRUE(races(0, 0));
  EXPECT_TRUE(races(1, 1));
}

TEST(RaceDetector, ForgetsNothingWhenItCompactsItsPages) {
  Watched run({}, 2);
  run.detector = RaceDetector({256, 128}, {}, 2, 64);
  // Each lane fills 16 neighbouring words, one after another.
  for (std::uint32_t block = 0; block < 8; ++block) {
    for (std::uint32_t word = 0; word < 16; ++word)
      run.access(0, Watched::everyone, 2048 * block + word, 16, 7);
  }
  EXPECT_EQ(run.access(0, Watched::everyone, 15, 16), Found{});
  EXPECT_EQ(run.access(0, 1, 16, 0), (Found{{Cause::unordered, Reach::subgroup}}));
  EXPECT_EQ(run.last.rival, (Agent{0, 0, 1}));
  run.begin(1);
  EXPECT_EQ(run.access(0, 1, 2048 * 8, 0), Found{});
  EXPECT_EQ(run.access(0, 1, 2048 * 8 - 1, 0), (Found{{Cause::unordered, Reach::device}}));
}

TEST(RaceDetector, RemembersALoadOfSharedMemoryAmongThousands) {
  Watched run;
  run.memory = Memory("shared", Storage::shared, 4096);
  run.access(1, 2, 1000, 1);
  for (int i = 0; i < 5000; ++i) run.access(0, 0b11, i % 900, 2);
  EXPECT_EQ(run.access(0, 1, 1001, 0, 7), (Found{{Cause::unordered, Reach::workgroup}}));
  EXPECT_EQ(run.last.rival, (Agent{0, 1, 1}));
}

/// As GLSL has it: `memoryBarrierBuffer(); barrier(); atomicAdd(arrived, 1); barrier();`.
TEST(RaceDetector, TheLastOfManyWorkgroupsSeesThoseThatCompletedTheirStores) {
  constexpr std::uint32_t workgroups = 500, careless = 321;
  for (const bool glsl450 : {true, false}) {
    MemoryUsage usage{.glsl450 = glsl450};
    usage.note_barrier(on_buffers);
    usage.note_atomic(Storage::buffer, {});
    Watched run(usage, workgroups);
    for (std::uint32_t index = 0; index < workgroups; ++index) {
      run.begin(index);
      run.access(1, 1, 1 + index, 0, 7);
      if (index != careless) run.detector.memory_barrier(1, 1, on_buffers);
      run.detector.control_barrier(on_shared);
      run.count(0);
      run.detector.control_barrier(on_shared);
    }
    // The Vulkan memory model also wants a release before the atomic, and an acquire after it.
    for (std::uint32_t index = 0; index + 1 < workgroups; ++index)
      EXPECT_EQ(run.access(1, 2, 1 + index, 0).empty(), glsl450 && index != careless) << index;
  }
}

}  // namespace
}  // namespace coopref
