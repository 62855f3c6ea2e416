#include "conformance/case_file.h"
#include "emulator/program/listing.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {
namespace {

std::string outcome_of(const Case& test, const Profile& profile, const Options& options) {
  constexpr std::uint64_t steps = 100'000;
  try {
    interpret(test, profile, options, {}, steps);
  } catch (const UndefinedBehavior& error) {
    return error.what();
  } catch (const Unsupported& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

std::string try_case(std::string_view text) {
  CaseFile file;
  try {
    file = parse_case(text, "case");
  } catch (const InvalidInput& error) {
    return error.what();
  }
  listing(file.test);
  if (parse_case(case_text(file), "copy").test != file.test)
    throw std::logic_error("writing and reading changes the case");

  // One takes every shape, and the other has lane layouts and rules of its own.
  static const Profile exact = load_profile("exact"), hopper = load_profile("sm90-vulkan");
  const bool on_hopper = file.result && file.result->profile == hopper.name;
  const Profile& profile = on_hopper ? hopper : exact;
  std::string outcome = outcome_of(file.test, profile, {});
  // Breaches that --allow lets pass lead to code that nothing else reaches.
  if (outcome != "accepted") outcome_of(file.test, profile, {.checks = false});
  return outcome;
}

}  // namespace coopref::fuzz
