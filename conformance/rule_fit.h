// Finds the summation rule behind a multiply-add that can only be called.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "emulator/numeric/hard_inputs.h"

namespace coopref {

/// D for a batch of tiles, whose operands lie one after another.
using BatchMulAdd = std::function<Bytes(const MulAddInputs& tiles)>;

/// Each call of a BatchMulAdd gets so many tiles: several of each Hardship.
inline constexpr std::uint32_t probe_tiles = 6 * names(Hardship{}).size();

struct RuleFit {
  std::optional<Summation> summation;
  std::size_t checked = 0;      // results that it predicted without having been fitted to them
  std::string counter_example;  // without a rule: one result on which the nearest goes wrong
};

RuleFit fit_summation(MulAddTypes types, Shape shape, const BatchMulAdd& mul_add,
                      std::uint64_t seed);

/// After how many products a saturating integer unit clamps its sum, if that describes it.
std::optional<std::uint32_t> fit_saturation(MulAddTypes types, Shape shape,
                                            const BatchMulAdd& mul_add, std::uint64_t seed);

}  // namespace coopref
