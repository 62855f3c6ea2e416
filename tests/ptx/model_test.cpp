// States the order of copies, waits, barriers and proxy fences a second time, with a set of earlier
// events for each thread in place of clocks, and holds the checks against it on random kernels.
#include <bitset>
#include <random>

#include <gmock/gmock.h>

#include "tests/ptx/harness.h"

namespace coopref::ptx {
namespace {

/// Four threads, two of each warp, on three lines of 16 bytes in shared memory.
class ModelledKernel {
 public:
  enum class Verdict : std::uint8_t { sound, lacks_fence, races };

  Verdict verdict = Verdict::sound;

  /// Adds one instruction, which all threads reach in the same order.
  void extend(std::mt19937& random) {
    const std::uint32_t t = random() % threads_.size(), line = random() % 3, pending = random() % 2;
    Thread& own = threads_[t];
    const std::string at = fmt::format("[s + {}]", 16 * line);
    const auto by_own = [&](std::string_view instruction) {
      text_ += fmt::format("setp.eq.u32 p, tid, {}; @p {};\n", t / 2 * 32 + t % 2, instruction);
    };
    switch (random() % 12) {
      case 0:
        own.known.set(access(own, {line, false, false}));
        return by_own("ld.shared.u32 r0, " + at);
      case 1:
        own.known.set(access(own, {line, true, false}));
        return by_own(fmt::format("st.shared.u32 {}, {}", at, 100 + accesses_.size()));
      case 2:
        own.groups[0].back().set(access(own, {line, true, false}));
        return by_own(
            fmt::format("cp.async.cg.shared.global {}, [in + {}], 16", at, 16 * accesses_.size()));
      case 3:
        own.groups[1].back().set(access(own, {line, false, true}));
        return by_own(fmt::format("cp.async.bulk.global.shared::cta.bulk_group [out + {}], {}, 16",
                                  16 * accesses_.size(), at));
      case 4: {
        if (phases_.size() == 8) return;
        const std::size_t offset = 8 * phases_.size();
        phases_.push_back(own);
        phases_.back().known.set(access(own, {line, true, true}));
        by_own(fmt::format("mbarrier.arrive.expect_tx.shared.b64 _, [bar + {}], 16", offset));
        return by_own(
            fmt::format("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes {}, [in "
                        "+ {}], 16, [bar + {}]",
                        at, 16 * accesses_.size(), offset));
      }
      case 5: {
        if (phases_.empty()) return;
        const std::size_t which = random() % phases_.size();
        own.learn(phases_[which]);
        text_ += fmt::format("{{ setp.ne.u32 p, tid, {}; @p bra on; WAIT(bar + {}, 0) on: }}\n",
                             t / 2 * 32 + t % 2, 8 * which);
        return;
      }
      case 6:
      case 7: {
        const bool of_bulk = random() % 2 == 0;
        std::vector<Events>& groups = own.groups[of_bulk];
        if (random() % 4 != 0) {
          groups.emplace_back();
          by_own(of_bulk ? "cp.async.bulk.commit_group" : "cp.async.commit_group");
        }
        for (std::size_t i = 0; i + 1 + pending < groups.size(); ++i) own.known |= groups[i];
        return by_own(fmt::format("cp.async.{} {}", of_bulk ? "bulk.wait_group.read" : "wait_group",
                                  pending));
      }
      case 8:
      case 9:
        own.fenced |= own.known;
        return by_own("fence.proxy.async");
      case 10:
        meet(std::span(threads_).subspan(t / 2 * 2, 2));
        text_ +=
            fmt::format("shr.u32 r1, tid, 5; setp.eq.u32 p, r1, {}; @p bar.warp.sync -1;\n", t / 2);
        return;
      default:
        meet(threads_);
        text_ += "bar.sync 0;\n";
    }
  }

  std::string body() const {
    std::string start =
                    "@first st.shared.v4.u32 [s], {0, 0, 0, 0}; @first st.shared.v4.u32 [s + 16], "
                    "{0, 0, 0, 0};"
                    "@first st.shared.v4.u32 [s + 32], {0, 0, 0, 0};",
                end = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
    for (std::size_t i = 0; i < phases_.size(); ++i) {
      start += fmt::format("@first mbarrier.init.shared.b64 [bar + {}], 1;", 8 * i);
      end += fmt::format("WAIT(bar + {}, 0)", 8 * i);
    }
    return start + "fence.proxy.async; bar.sync 0;\n" + text_ + end;
  }

 private:
  using Events = std::bitset<128>;

  struct Thread {
    Events known, fenced;
    /// Of cp.async, and of bulk copies. The last is not yet committed.
    std::array<std::vector<Events>, 2> groups{std::vector<Events>(1), std::vector<Events>(1)};

    void learn(const Thread& other) {
      known |= other.known;
      fenced |= other.fenced;
    }
  };
  struct Made {
    std::uint32_t line;
    bool writes, by_async_proxy;
  };

  static void meet(std::span<Thread> threads) {
    for (Thread& each : threads) {
      for (const Thread& other : threads) each.learn(other);
    }
  }

  std::size_t access(const Thread& by, const Made& made) {
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      const Made& earlier = accesses_[i];
      if (earlier.line != made.line || !(earlier.writes || made.writes)) continue;
      if (!by.known[i]) verdict = Verdict::races;
      if (made.by_async_proxy && !earlier.by_async_proxy && !by.fenced[i])
        verdict = std::max(verdict, Verdict::lacks_fence);
    }
    accesses_.push_back(made);
    return accesses_.size() - 1;
  }

  std::array<Thread, 4> threads_;
  std::vector<Thread> phases_;  // what a wait on each mbarrier tells
  std::vector<Made> accesses_;
  std::string text_;
};

ModelledKernel::Verdict checked_verdict(const ModelledKernel& kernel) {
  auto verdict = ModelledKernel::Verdict::sound;
  for (const std::string& message : run({kernel.body()}).messages) {
    const bool is_of_fence = message.find("no fence.proxy.async") != message.npos;
    verdict = std::max(verdict, is_of_fence ? ModelledKernel::Verdict::lacks_fence
                                            : ModelledKernel::Verdict::races);
  }
  return verdict;
}

TEST(PtxModel, AgreesOnSoundKernelsAndOnTheirFirstMistake) {
  const char* const asked = std::getenv("COOPREF_TRACES");
  std::map<ModelledKernel::Verdict, int> seen;
  for (std::uint32_t seed = 0, count = asked ? std::stoul(asked) : 300; seed < count; ++seed) {
    std::mt19937 random(seed);
    ModelledKernel sound, faulty;
    for (std::uint32_t tries = 10 + random() % 90; tries > 0; --tries) {
      ModelledKernel longer = sound;
      longer.extend(random);
      (longer.verdict == ModelledKernel::Verdict::sound ? sound : faulty) = std::move(longer);
    }
    for (const ModelledKernel* kernel : {&sound, &faulty}) {
      ASSERT_EQ(checked_verdict(*kernel), kernel->verdict) << "seed " << seed << "\n"
                                                           << kernel->body();
      ++seen[kernel->verdict];
    }
  }
  EXPECT_THAT(seen, testing::AllOf(testing::SizeIs(3),
                                   testing::Each(testing::Pair(testing::_, testing::Ge(10)))));
}

}  // namespace
}  // namespace coopref::ptx
