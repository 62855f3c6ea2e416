#include <algorithm>

#include "emulator/program/walk.h"
#include "tests/faults/faults.h"

namespace coopref::faults {

const Profile& device_profile() {
  static const Profile profile = [] {
    using enum Type;
    Profile made = load_profile("exact");
    Capabilities& listed = made.capabilities;
    listed.universal = false;
    listed.subgroup_sizes = {32};
    const MulAddTypes kept[] = {{f16, f16, f32}, {f16, f16, f16}, {s8, s8, s32}, {u8, u8, u32}};
    std::erase_if(listed.forms,
                  [&](const Form& form) { return std::ranges::count(kept, form.types) == 0; });
    for (Form& form : listed.forms) form.shape = {16, 16, 16};
    return made;
  }();
  return profile;
}

FaultyEmulator::FaultyEmulator(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all(), name, &Fault::name);
    if (found == all().end()) throw InvalidInput("there is no fault " + name);
    faults_.push_back(&*found);
  }
}

Buffers FaultyEmulator::run(const Case& test) const {
  const auto perform = [&](Frame& frame, const Statement& original) {
    const auto parts = parts_of(original);
    std::vector<std::function<void()>> restore;
    const auto keep = [&](auto& state) {
      restore.emplace_back([&state, old = state] { state = old; });
    };
    for (const MatrixId* id : parts.matrices) {
      if (*id != result_of(original)) keep(frame[*id]);
    }
    if (!parts.arrays.empty()) {
      for (const LayoutId* id : parts.layouts) keep(frame[*id]);
      for (const ViewId* id : parts.views) keep(*frame.view(*id));
    }
    Statement statement = original;
    for (const Fault* fault : faults_) {
      if (fault->before) fault->before(frame, statement);
    }
    frame.perform(statement);
    for (const Fault* fault : faults_) {
      if (fault->after) fault->after(frame, statement);
    }
    for (const auto& undo : restore) undo();
  };
  // A device checks nothing.
  return interpret(test, device_profile(), {.classify = false, .checks = false}, perform).buffers();
}

Judgement FaultyEmulator::judge(const Case& test, const Expectation& expected) const {
  try {
    return compare(test, expected, run(test));
  } catch (const Error& error) {
    return {Verdict::crash, expected.portability.portable, Phase::run, error.what()};
  }
}

}  // namespace coopref::faults
