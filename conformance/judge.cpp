#include "conformance/judge.h"

#include <algorithm>
#include <cmath>

#include "emulator/program/support.h"
#include "emulator/program/walk.h"
#include "emulator/support/counted.h"

namespace coopref {
namespace {

/// The type in which to show an array's elements: that of all that is stored there, or its own.
Type element_type(const Program& program, ArrayId array) {
  std::set<Type> stored;
  for (const Statement* statement : all_statements(program.body)) {
    if (target_of(*statement) != array) continue;
    const auto matrices = parts_of(*statement).matrices;
    stored.insert(matrices.empty() ? program[array].scalar : program[*matrices.front()].component);
  }
  const bool fits = stored.size() == 1 && program[array].size() % size_of(*stored.begin()) == 0;
  return fits ? *stored.begin() : program[array].scalar;
}

/// The verdict on an element with tolerance whose bits differ.
Verdict weigh(const StoredTolerance& tolerance, Bits expected, Bits actual, bool portable) {
  const double wanted = to_double(tolerance.type, expected),
               got = to_double(tolerance.type, actual);
  if (tolerance.any_nan && std::isnan(got)) return Verdict::pass;
  if (!portable) return Verdict::deviation;
  if (tolerance.any_zero && got == 0) return Verdict::pass;
  return std::abs(got - wanted) <= tolerance.bound ? Verdict::deviation : Verdict::violation;
}

void add_mismatches(const Program& program, ArrayId array, const Memory& memory,
                    const Bytes& actual, bool portable, std::vector<Mismatch>& found) {
  const std::span expected(memory.data(), memory.size());
  if (std::ranges::equal(expected, actual)) return;
  const Type shown = element_type(program, array);
  for (std::size_t at = 0; at < expected.size();) {
    const auto difference = [&](Type type, Verdict verdict) {
      const std::size_t start = at - at % size_of(type);
      return Mismatch{array,
                      start,
                      type,
                      read_bits(&expected[start], size_of(type)),
                      read_bits(&actual[start], size_of(type)),
                      verdict};
    };
    if (const StoredTolerance* tolerance = memory.tolerance_at(at)) {
      Mismatch element = difference(tolerance->type, Verdict::pass);
      if (element.expected != element.actual)
        element.verdict = weigh(*tolerance, element.expected, element.actual, portable);
      if (element.verdict != Verdict::pass) found.push_back(element);
      at += size_of(tolerance->type);
      continue;
    }
    if (expected[at] != actual[at]) {
      const Mismatch element =
          difference(shown, portable ? Verdict::violation : Verdict::deviation);
      const bool counted = !found.empty() && found.back().array == array &&
                           found.back().offset == element.offset &&
                           found.back().verdict == element.verdict;
      if (!counted) found.push_back(element);
    }
    ++at;
  }
}

/// A product that names no path takes the first form that fits. The profile may know an instruction
/// that the device's list lacks, as sm80 knows mma's 8x8x4, and would then sum in another way.
void name_paths(Case& test, const Capabilities& listed, const Capabilities& known) {
  for (Statement* statement : all_statements(test.program.body)) {
    auto* product = std::get_if<op::MulAdd>(statement);
    if (!product) continue;
    MulAddRequest request = request_for(test.program, *product);
    const Form *taken = listed.find_form(request, test.launch),
               *assumed = known.find_form(request, test.launch);
    if (!taken || !assumed || taken->path == assumed->path) continue;
    request.path = taken->path;
    if (known.find_form(request, test.launch)) product->path = taken->path;
  }
}

}  // namespace

Expectation expect(const Case& test, const std::optional<Profile>& profile,
                   const StatementHook& performer) {
  static const Profile exact = load_profile("exact");
  // A driver may list more than its profile does. Portable cases need no profile.
  const bool profiled = profile && !why_unsupported(test, profile->capabilities);
  Expectation expected = interpret(test, profiled ? *profile : exact, {}, performer);
  const auto& [portable, evidence, subject] = expected.portability;
  if (!portable && !profiled)
    throw Unsupported(fmt::format("no profile of the device gives {}", subject));
  if (evidence == Evidence::assumed)
    throw Unsupported(fmt::format("profile {} has no evidence of {}", profile->name, subject));
  return expected;
}

std::vector<Mismatch> find_mismatches(const Program& program, const Expectation& expected,
                                      const Buffers& outputs) {
  std::vector<Mismatch> found;
  for (ArrayId id; id.index < outputs.size(); ++id.index) {
    if (program[id].storage != Storage::buffer) continue;
    add_mismatches(program, id, expected.arrays[id.index], outputs[id.index],
                   expected.portability.portable, found);
  }
  return found;
}

Judgement compare(const Case& test, const Expectation& expected, Buffers outputs) {
  Judgement judgement{.portable = expected.portability.portable};
  const std::vector<Mismatch> found = find_mismatches(test.program, expected, outputs);
  judgement.outputs = std::move(outputs);
  if (found.empty()) return judgement;

  const auto violation = std::ranges::find(found, Verdict::violation, &Mismatch::verdict);
  const Mismatch& first = violation == found.end() ? found.front() : *violation;
  judgement.verdict = first.verdict;
  judgement.detail =
      fmt::format("{}; the first{} is {} element {} of {} (byte {}): expected {}, got {}",
                  counted(found.size(), "element differs", "elements differ"),
                  &first == &found.front() ? "" : " beyond its bound", first.type,
                  first.offset / size_of(first.type), first.array, first.offset,
                  describe(first.type, first.expected), describe(first.type, first.actual));
  return judgement;
}

Judgement judge(Case& test, std::span<const Buffers> further_inputs, Device& device,
                const std::optional<Profile>& profile) {
  Kernel kernel;
  const auto run = [&](const Case& given, bool compiled) -> Judgement {
    const Expectation expected = expect(given, profile);
    Outcome outcome = device.execute(kernel, given.inputs, compiled);
    using enum Outcome::Status;
    if (outcome.status == done) return compare(given, expected, std::move(outcome.buffers));
    if (outcome.status == unsupported) throw Unsupported(outcome.message);
    return {outcome.status == crash ? Verdict::crash : Verdict::timeout,
            expected.portability.portable,
            outcome.phase,
            fmt::format("in the {} phase: {}", outcome.phase, outcome.message),
            {},
            std::move(outcome.backtrace),
            std::move(outcome.site)};
  };
  Judgement first;
  try {
    if (const auto reason = why_unsupported(test, device.info().capabilities))
      throw Unsupported(*reason);
    if (profile) name_paths(test, device.info().capabilities, profile->capabilities);
    kernel = lower(test, device.info());
    first = run(test, false);
  } catch (const Unsupported& reason) {
    return {.verdict = Verdict::unsupported, .detail = reason.what()};
  }
  if (first.verdict != Verdict::pass) return first;
  Case other{test.program, test.launch};
  for (const Buffers& inputs : further_inputs) {
    other.inputs = inputs;
    try {
      Judgement judgement = run(other, true);
      if (judgement.verdict == Verdict::pass) continue;
      test = std::move(other);
      return judgement;
    } catch (const Unsupported&) {
      continue;  // these inputs need evidence that the first did not, and the profile lacks it
    }
  }
  return first;
}

}  // namespace coopref
