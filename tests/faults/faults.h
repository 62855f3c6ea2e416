// Faults of the kinds that drivers have had, to plant in the emulator.
#pragma once

#include "conformance/judge.h"
#include "emulator/program/frame.h"

namespace coopref::faults {

struct Fault {
  std::string_view name;
  /// May change the statement and whatever it reads. All that is put back afterwards.
  std::function<void(Frame&, Statement&)> before;
  std::function<void(Frame&, const Statement&)> after;
};

const std::vector<Fault>& all();

/// A made-up device that offers every feature, on few types.
const Profile& device_profile();

class FaultyEmulator {
 public:
  explicit FaultyEmulator(const std::vector<std::string>& names);

  /// Throws if a fault crashes it.
  Buffers run(const Case& test) const;
  Judgement judge(const Case& test, const Expectation& expected) const;

 private:
  std::vector<const Fault*> faults_;
};

}  // namespace coopref::faults
