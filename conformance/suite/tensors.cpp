// Which tensor accesses the suite makes: a few for every type, and for some types enough that each
// pair of features meets in one.
#include <algorithm>
#include <set>

#include "conformance/digest.h"
#include "conformance/suite/catalogue.h"
#include "conformance/suite/tensor_access.h"

namespace coopref::suite {
namespace {

constexpr std::uint8_t factors = 10;

/// A level for each of the fields of TensorAccess after `store`.
using Levels = std::array<std::uint8_t, factors>;
using Pair = std::array<std::uint8_t, 4>;  // a factor and its level, twice

TensorAccess access_of(bool store, const Levels& at) {
  return {store,           at[0] + 1U,     ClampMode{at[1]},   Slice{at[2]},
          Strides{at[3]},  View{at[4]},    at[5] != 0,         Blocks{at[6]},
          Decoding{at[7]}, Storage{at[8]}, ConstantKind{at[9]}};
}

std::vector<Pair> pairs_of(const Levels& at) {
  std::vector<Pair> pairs;
  for (std::uint8_t i = 0; i < factors; ++i) {
    for (std::uint8_t j = 0; j < i; ++j) pairs.push_back({j, at[j], i, at[i]});
  }
  return pairs;
}

/// A greedy covering array, which can be extended to more levels.
class PairCover {
 public:
  PairCover(bool store, Type component, std::uint64_t seed)
      : store_(store), component_(component), state_(seed) {}

  std::vector<TensorAccess> rows;

  void extend(const Levels& counts) {
    for (std::uint8_t i = 0; i < factors; ++i) {
      for (std::uint8_t j = 0; j < i; ++j) {
        for (std::uint8_t x = 0; x < counts[j]; ++x) {
          for (std::uint8_t y = 0; y < counts[i]; ++y) cover({j, x, i, y}, counts);
        }
      }
    }
  }

 private:
  /// Adds the best of some random rows that have the pair, if any is defined.
  void cover(const Pair& pair, const Levels& counts) {
    constexpr int attempts = 400, enough = 24;
    if (covered_.contains(pair)) return;
    Levels best{};
    std::ptrdiff_t best_gain = 0;
    for (int attempt = 0, defined = 0; attempt < attempts && defined < enough; ++attempt) {
      Levels at;
      for (std::size_t i = 0; i < at.size(); ++i) {
        state_ = state_ * 6364136223846793005 + 1;
        at[i] = (state_ >> 33) % counts[i];
      }
      at[pair[0]] = pair[1];
      at[pair[2]] = pair[3];
      if (!access_of(store_, at).is_defined(component_)) continue;
      ++defined;
      const auto gain = std::ranges::count_if(
          pairs_of(at), [&](const Pair& other) { return !covered_.contains(other); });
      if (gain > best_gain) std::tie(best, best_gain) = std::pair(at, gain);
    }
    if (best_gain == 0) return;
    for (const Pair& other : pairs_of(best)) covered_.insert(other);
    rows.push_back(access_of(store_, best));
  }

  bool store_;
  Type component_;
  std::uint64_t state_;
  std::set<Pair> covered_;
};

void add(Catalogue& catalogue, const Subject& subject, const TensorAccess& access) {
  if (!access.is_defined(subject.type.component)) return;
  const MatrixType& type = subject.type;
  // The clip takes off two rows and three columns, and the reshaped view halves the rows.
  if (access.clipped && (type.rows < 2 || type.columns < 3)) return;
  if (access.store && access.view == View::reshaped && type.rows % 2 != 0) return;
  catalogue.add(access.store ? "store_tensor" : "load_tensor", subject, access.name(),
                [access, type](Builder& b) { access.write(b, type); });
}

}  // namespace

void add_tensor_sweep(Catalogue& catalogue, const Subject& subject) {
  if (!catalogue.offers(Feature::tensor_addressing)) return;
  for (const bool store : {false, true}) {
    add(catalogue, subject,
        {.store = store, .clamp_mode = ClampMode::constant, .slice = Slice::above});
    if (subject.multiple) continue;
    add(catalogue, subject, {.store = store, .slice = Slice::inside});
    add(catalogue, subject, {.store = store, .view = View::reversed});
  }
  if (catalogue.offers(Feature::block_loads))
    add(catalogue, subject, {.blocks = Blocks::even, .decoding = Decoding::scalar});
  if (catalogue.version < 2 || subject.multiple || !catalogue.offers(Feature::block_loads) ||
      !catalogue.offers(Feature::decode_vector))
    return;
  for (const std::uint32_t width : {2, 4, 8}) {
    if (width > catalogue.listed.max_decode_width) continue;
    add(catalogue, subject,
        {.blocks = Blocks::even, .decoding = Decoding::vector, .vector_width = width});
  }
}

void add_tensor_pairs(Catalogue& catalogue, const Subject& subject) {
  if (!catalogue.offers(Feature::tensor_addressing)) return;
  for (const bool store : {false, true}) {
    // Each subject has rows of its own, so together they cover many triples too.
    PairCover cover(
        store, subject.type.component,
        digest(scope_name(subject.type.scope, subject.launch) + type_name(subject.type)));
    // The rows for optional features come last, so a device that lacks them misses no other pair.
    Levels counts = {max_rank, 5, 8, 3, 6, 2, 1, 1, 2, 3};
    cover.extend(counts);
    if (!store && catalogue.offers(Feature::block_loads)) {
      counts[6] = 3;
      counts[7] = 2;
      cover.extend(counts);
      counts[7] = 3;
      if (catalogue.offers(Feature::decode_vector)) cover.extend(counts);
    }
    for (const TensorAccess& access : cover.rows) add(catalogue, subject, access);
  }
}

}  // namespace coopref::suite
