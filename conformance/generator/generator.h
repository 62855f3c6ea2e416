// Random cases that are valid and defined by construction, and use only what a device lists.
#pragma once

#include <optional>

#include "emulator/program/case.h"

namespace rc {
template <class T>
class Gen;
}

namespace coopref {

/// It changes whenever a seed comes to give other cases.
inline constexpr std::uint32_t generator_version = 1;

class Generator {
 public:
  /// Without a profile, all cases are portable. Throws Unsupported if nothing is listed.
  Generator(Capabilities listed, std::optional<Profile> profile);

  /// The cases as a rapidcheck generator, which shrinks them to valid and defined ones.
  /// It refers to this object.
  rc::Gen<Case> cases() const;

  /// A function of its arguments, the capabilities, the profile and the version alone.
  Case generate(std::uint64_t seed, std::uint64_t index) const;

 private:
  Case build(std::uint64_t entropy) const;

  Capabilities listed_;
  std::optional<Profile> profile_;
  Capabilities profiled_;  // what the profile lists too
};

}  // namespace coopref
