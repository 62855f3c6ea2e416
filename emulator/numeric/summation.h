// How matrix units sum the products of one result element: a few families, with parameters.
// docs/explanation/arithmetic.md states each rule in full, with its evidence.
//
// Every family cuts K into blocks and takes them in turn: a block's result is the next block's c.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "emulator/numeric/format.h"

namespace coopref {

/// The exact sum of a block and c, rounded once to nearest even. Blocks of one are a chain of fused
/// multiply-adds. Integers wrap, and know no other family.
struct ExactSum {
  std::optional<int> block;  // all of K if absent
  bool operator==(const ExactSum&) const = default;
};

/// IEEE arithmetic in the accumulator's type: each product and each sum rounds to nearest even,
/// and c is added last.
struct RoundedSum {
  enum class Order : std::uint8_t { sequential, pairwise };

  int block;
  Order order = Order::sequential;
  /// A value that is subnormal in the accumulator's type becomes a zero of its sign.
  bool flush_subnormals = false;
  /// Before that, an a, b or c that is subnormal in its own type becomes +0.
  bool zero_subnormal_inputs = false;
  bool operator==(const RoundedSum&) const = default;
};
constexpr auto names(RoundedSum::Order) { return name_list("sequential", "pairwise"); }

/// NVIDIA's tensor cores: the products and c are aligned to the largest exponent among them, cut
/// toward zero, added exactly and rounded once.
struct AlignedSum {
  int block;
  int fraction_bits;                  // that a term keeps below the largest exponent
  std::optional<int> exponent_floor;  // the largest exponent counts as at least this
  Rounding rounding = Rounding::toward_zero;
  std::optional<int> result_fraction_bits;  // if fewer than the accumulator has
  /// So many products are summed exactly to make one term, whose exponent is that of its scales.
  std::optional<int> run;
  bool operator==(const AlignedSum&) const = default;
};

/// fp8 on a unit that has only f16. The operands are widened, and alternate pairs of k go to two
/// chained blocks that start from zero. An IEEE addition then brings in c.
struct WidenedSum {
  AlignedSum half;
  bool operator==(const WidenedSum&) const = default;
};

/// AMD's CDNA3: the products are aligned and cut among themselves, and their sum is aligned with c
/// by rounding down.
struct Cdna3Sum {
  int block;
  /// The fp8 unit aligns even and odd k apart, and drops a c that is far below the products.
  bool split_even_odd = false;
  bool operator==(const Cdna3Sum&) const = default;
};

/// AMD's RDNA3: blocks of two, in which a term of the other sign than c is a one's complement.
struct Rdna3Sum {
  bool operator==(const Rdna3Sum&) const = default;
};

/// AMD's RDNA4: a step aligns two groups of products apart, then with c, always rounding down.
struct Rdna4Sum {
  int group;
  std::vector<int> steps;  // the first k of each step of an instruction, in the order taken
  bool operator==(const Rdna4Sum&) const = default;
};

using Summation =
    std::variant<ExactSum, RoundedSum, AlignedSum, WidenedSum, Cdna3Sum, Rdna3Sum, Rdna4Sum>;

/// After how many products the rule starts over with a rounded c. Absent if it never does.
std::optional<int> block_length(const Summation& summation);

/// Whether the family says which NaN a result is.
bool fixes_nan(const Summation& summation);

}  // namespace coopref
