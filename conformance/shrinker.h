// From a case to smaller cases. rapidcheck and the reduction of findings both draw on this.
#pragma once

#include <functional>
#include <memory>

#include "emulator/program/case.h"

namespace coopref {

class Shrinker {
 public:
  /// The case must be one that the device supports. The last two arguments must outlive this.
  Shrinker(Case test, const Capabilities& listed, const std::optional<Profile>& profile);

  /// The number of edits, the most drastic first.
  std::size_t size() const { return state_->edits.size(); }

  /// The case after one edit, if it is then smaller, and still valid, defined, supported and of
  /// the same class.
  std::optional<Case> candidate(std::size_t edit) const;

 private:
  struct State {
    Case test;
    bool portable;
    std::vector<std::function<void(Case&)>> edits;
  };

  std::shared_ptr<const State> state_;
  const Capabilities* listed_;
  const std::optional<Profile>* profile_;
};

/// Takes candidates that are `interesting` until none is left, or the case is small `enough`.
Case reduce(Case test, const Capabilities& listed, const std::optional<Profile>& profile,
            const std::function<bool(const Case&)>& interesting,
            const std::function<bool(const Case&)>& enough);

}  // namespace coopref
