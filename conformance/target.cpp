#include "conformance/target.h"

#include <cmath>

#include "conformance/known.h"
#include "coopref/device.h"

namespace coopref {
namespace {

/// Each invocation stores its number. It has no matrix, so no fault of those can fail it.
Case known_good(const Capabilities& listed) {
  const std::uint32_t invocations = listed.subgroup_sizes.front();
  const Expr number = expr::leaf(Expr::Kind::invocation_id);
  return {{.arrays = {{.length = invocations}},
           .body = {op::Invocations{{op::SetEntry{{}, number, number}}}}},
          {.subgroup_size = invocations},
          {Bytes(invocations * size_of(Type::u32))}};
}

Judgement judge_known_good(Device& device) {
  Case test = known_good(device.info().capabilities);
  return judge(test, {}, device, std::nullopt);
}

}  // namespace

TargetOptions target_options(const DeviceOptions& given) {
  const DeviceId id = parse_device_id(given.device);
  if (given.command.empty()) throw InvalidInput("the command that starts coopref is empty");
  if (!std::isgreater(given.timeout, 0)) throw InvalidInput("--timeout must be above 0");
  if (given.compiler && !is_executor(id.api))
    throw InvalidInput("--compiler is for --device spirv or ptx");
  TargetOptions options{given.command, given.profile, Device::Seconds(given.timeout)};
  options.worker.insert(options.worker.end(), {"worker", format_as(id)});
  if (given.validate) options.worker.emplace_back("--validate");
  if (given.compiler) options.worker.push_back("--compiler=" + *given.compiler);
  if (is_emulated(id.api)) {
    const std::string usual = id.api == Api::ptx ? "sm90" : "exact";
    options.profile = given.profile.value_or(usual);
    if (given.profile != "none" || id.api == Api::ptx)
      options.worker.push_back("--profile=" + (given.profile == "none" ? usual : *options.profile));
  }
  return options;
}

void require_health(Device& device) {
  const Judgement judgement = judge_known_good(device);
  if (!is_crash_or_timeout(judgement.verdict)) return;
  throw MachineFailure(fmt::format("{} does not work: a known-good case got a {} {}",
                                   device.info().id, judgement.verdict, judgement.detail));
}

Target::Target(const TargetOptions& options) : device_(options.worker, options.timeout) {
  if (!options.profile) {
    profile_ = match_profile(name_of(info().id.api), info().name);
  } else if (*options.profile != "none") {
    profile_ = load_profile(*options.profile);
  }
}

std::string Target::description() const {
  return fmt::format("{}: {}, {}, {}", info().id, info().name, info().driver,
                     profile_ ? "profile " + profile_->name : "no profile, so portable cases only");
}

Judgement Target::judge(Case& test, std::span<const Buffers> further_inputs) {
  // The executor has no state to lose, and a faulty --compiler may break any case.
  if (is_executor(info().id.api)) return coopref::judge(test, further_inputs, device_, profile_);
  // Only a device that has worked can be broken by a case.
  if (!has_worked_) require_health(device_);
  has_worked_ = true;
  Judgement judgement = coopref::judge(test, further_inputs, device_, profile_);
  if (is_crash_or_timeout(judgement.verdict))
    judgement.phase == Phase::run ? require_recovery(test, judgement) : require_health(device_);
  return judgement;
}

void Target::require_recovery(const Case& cause, const Judgement& loss) {
  std::string problem;
  try {
    const Judgement judgement = judge_known_good(device_);
    if (judgement.verdict == Verdict::pass) return;
    problem = fmt::format("a known-good case got a {} {}", judgement.verdict, judgement.detail);
  } catch (const MachineFailure&) {
    throw;
  } catch (const Error& error) {
    problem = error.what();
  }
  throw DeviceWedged(fmt::format("{} is wedged: after a {}, {}", info().id, loss.verdict, problem),
                     cause, loss);
}

RecordedResult Target::record(const Case& test, const Judgement& judgement) const {
  return {.api = info().id.api,
          .device = info().name,
          .driver = info().driver,
          .dialect = info().dialect,
          .profile = profile_name(),
          .verdict = judgement.verdict,
          .detail = judgement.detail,
          .signature = is_finding(judgement.verdict)
                           ? signature_of(test, judgement, info().capabilities)
                           : Features{},
          .outputs = judgement.outputs,
          .backtrace = judgement.backtrace,
          .compiler = info().compiler};
}

}  // namespace coopref
