// From a case to smaller cases. rapidcheck and the reduction of findings both draw on this.
#pragma once

#include <functional>
#include <memory>

#include "emulator/program/case.h"

namespace coopref {

/// How far shrinking goes.
enum class Depth : bool {
  features,  // which tells what a failure needs
  values,    // also constants and inputs, which takes many more steps
};

class Shrinker {
 public:
  /// The case must be one that the device supports. `listed` and `profile` must outlive this.
  Shrinker(Case test, const Capabilities& listed, const std::optional<Profile>& profile,
           Depth depth = Depth::values);

  /// The number of edits, the most drastic first.
  std::size_t size() const { return state_->edits.size(); }

  /// The case after one edit, if it is then smaller, and still valid, defined and supported. A
  /// portable case stays portable.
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

}  // namespace coopref
