// A profile supplies what the specifications leave to the device. See docs/reference/profiles.md.
#pragma once

#include <string>
#include <vector>

#include "emulator/profiles/capabilities.h"
#include "emulator/profiles/compiler.h"

namespace coopref {

/// One digit of a lane or component number in mixed radix, and where it moves in the matrix.
struct LaneDigit {
  enum class Axis : std::uint8_t { row, column, none };  // along `none`, slots hold copies
  static constexpr std::uint32_t rest = 0;               // an extent that reaches the edge

  Axis axis;
  std::uint32_t extent, step;
};
constexpr auto names(LaneDigit::Axis) { return name_list("row", "column", "none"); }

/// Which invocation holds which element, for every shape that the digits tile.
struct LaneRule {
  Scope scope;
  std::vector<Use> uses;
  std::vector<Type> types;
  std::vector<LaneDigit> lane, component;  // the fastest digit first
  Evidence evidence;
};

/// Element-wise arithmetic. It rounds to nearest even.
struct ArithmeticRule {
  std::vector<Type> flushed;    // types whose subnormal operands and results become zero
  bool exact_division = false;  // otherwise only division by a power of two is predicted
  Evidence evidence = Evidence::assumed;
};

struct ConversionRule {
  std::vector<Type> from, to;  // empty for all types
  Rounding rounding = Rounding::nearest_even;
  bool keeps_top_bits = false;  // of the f32 word, so that some NaNs become infinities
  std::vector<Type> flushed;
  Evidence evidence = Evidence::assumed;
};

constexpr auto names(ReduceMask) { return name_list("row", "column", "row-and-column", "2x2"); }

/// The order in which a sum of floats is reduced to a matrix of the same type.
struct ReductionRule {
  MatrixType type;
  ReduceMask mask;
  /// Each stage folds, from left to right, the values whose positions in their group differ only
  /// in these bits; the first bit runs fastest. Stages of one bit make a balanced tree.
  std::vector<std::vector<std::uint32_t>> stages;
  Evidence evidence;
};

struct Profile {
  std::string name, description;
  std::string api;                   // "vulkan" or "cuda", where it matches devices
  std::vector<std::string> devices;  // it matches a device whose name holds one of these words
  std::string default_path;          // for whole products, which have no scope or shape
  Capabilities capabilities;
  std::vector<LaneRule> lanes;
  ArithmeticRule arithmetic;
  std::vector<ConversionRule> conversions;  // the first that fits is the one used
  std::vector<ReductionRule> reductions;
  const FunctionUnit* function_unit = nullptr;
  Compiler compiler;

  const ConversionRule& conversion(Type from, Type to) const;
};

/// A built-in profile, or a JSON file.
Profile load_profile(const std::string& name_or_path);

std::vector<std::string> builtin_profile_names();

/// The built-in profile that names this device, if there is one.
std::optional<Profile> match_profile(std::string_view api, std::string_view device_name);

}  // namespace coopref
