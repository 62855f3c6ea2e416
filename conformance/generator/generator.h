// Random cases that are valid and defined by construction, and use only what a device lists.
#pragma once

#include <optional>

#include "conformance/generator/inputs.h"
#include "conformance/toolchains.h"

namespace rc {
template <class T>
class Gen;
}

namespace coopref {

/// It changes whenever a seed comes to give other cases.
inline constexpr std::uint32_t generator_version = 3;

struct GeneratedCase {
  Case test;
  generator::InputPlan plan;
  std::uint64_t entropy;

  /// Other inputs, on which the program is just as defined.
  std::vector<Buffers> further_inputs(std::uint32_t count) const;
};

class Generator {
 public:
  /// Without a profile, all cases are portable. Throws Unsupported if nothing is listed.
  Generator(Capabilities listed, std::optional<Profile> profile, ToolchainChoice tools = {});

  /// The cases as a rapidcheck generator, which shrinks them to valid and defined ones.
  /// It refers to this object.
  rc::Gen<Case> cases() const;

  /// A function of its arguments, the capabilities, the profile and the version alone.
  Case generate(std::uint64_t seed, std::uint64_t index) const {
    return candidate(seed, index, 0).test;
  }
  /// Each number gives another case that could take the index.
  GeneratedCase candidate(std::uint64_t seed, std::uint64_t index, std::uint32_t number) const;

 private:
  GeneratedCase build(std::uint64_t entropy) const;

  Capabilities listed_;
  std::optional<Profile> profile_;
  ToolchainChoice tools_;
  Capabilities profiled_;  // what the profile lists too
};

}  // namespace coopref
