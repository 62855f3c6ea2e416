// Which case each index of a campaign stands for.
//
// Of a few candidates that no known finding threatens, an index takes the one that adds the most
// pairs of features to those of the earlier indices of its block. So a case depends on nothing
// outside its block, and on no verdict.
#pragma once

#include "conformance/campaign/feature_pairs.h"
#include "conformance/generator/generator.h"
#include "conformance/generator/instructions.h"
#include "conformance/known.h"

namespace coopref {

/// Shards take whole blocks.
inline constexpr std::uint64_t block_size = 50;

/// One of the devices that take turns to shape a case.
struct CaseSource {
  Capabilities listed;
  Generator generator;
  std::vector<KnownFinding> known;
  generator::CudaTools cuda_tools;
};

struct ScheduledCase {
  std::uint64_t index;
  std::size_t shaper;
  std::uint32_t candidate;
  GeneratedCase generated;
};

class BlockSchedule {
 public:
  /// `shapers` must outlive it.
  BlockSchedule(std::span<const CaseSource> shapers, std::uint64_t seed, std::uint64_t block)
      : shapers_(shapers), seed_(seed), next_(block * block_size), covered_(shapers.size()) {}

  /// The block's cases, in order.
  ScheduledCase next();

 private:
  std::span<const CaseSource> shapers_;
  std::uint64_t seed_, next_;
  std::vector<FeaturePairs> covered_;  // by source
};

}  // namespace coopref
