// From a case and what a device made of it to a verdict.
#pragma once

#include "device_runners/device.h"
#include "emulator/program/interpreter.h"

namespace coopref {

enum class Verdict : std::uint8_t {
  pass,
  violation,  // a portable case differs
  deviation,  // legal but different
  crash,
  timeout,
  unsupported,
};
constexpr auto names(Verdict) {
  return name_list("pass", "violation", "deviation", "crash", "timeout", "unsupported");
}

constexpr bool is_finding(Verdict verdict) {
  return verdict != Verdict::pass && verdict != Verdict::unsupported;
}
/// Whether the compiler or the device gave no answer. Then the phase tells something.
constexpr bool is_crash_or_timeout(Verdict verdict) {
  return verdict == Verdict::crash || verdict == Verdict::timeout;
}
constexpr bool fails(Verdict verdict, bool strict) {
  return is_finding(verdict) && (strict || verdict != Verdict::deviation);
}

struct Judgement {
  Verdict verdict = Verdict::pass;
  bool portable = true;
  Phase phase = Phase::run;  // of a crash or a timeout
  std::string detail;
  Buffers outputs;  // the device's, if it got that far
  Backtrace backtrace;
  std::string site;  // as the outcome has it
};

/// What a device with this profile, or with none, must compute. Throws Unsupported if that
/// depends on something without evidence.
Expectation expect(const Case& test, const std::optional<Profile>& profile,
                   const StatementHook& performer = {});

/// An element of a buffer that does not pass.
struct Mismatch {
  ArrayId array;
  std::size_t offset;  // in bytes
  Type type;
  Bits expected, actual;
  Verdict verdict;
};

std::vector<Mismatch> find_mismatches(const Program& program, const Expectation& expected,
                                      const Buffers& outputs);

Judgement compare(const Case& test, const Expectation& expected, Buffers outputs);

/// Runs the case on the device, unless that does not support it. While it passes, the same kernel
/// runs on each of `further_inputs`; those on which it fails become the case's own.
Judgement judge(Case& test, std::span<const Buffers> further_inputs, Device& device,
                const std::optional<Profile>& profile);

}  // namespace coopref
