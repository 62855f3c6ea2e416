#include <algorithm>
#include <mutex>

#include "conformance/suite/suite.h"
#include "conformance/target.h"
#include "coopref/device.h"
#include "device_runners/user_shader.h"
#include "emulator/spirv/allowances.h"

namespace coopref {

struct DeviceUnderTest::State {
  explicit State(const DeviceOptions& options) : target(target_options(options)) {}

  CaseResult judge(Case test) {
    const std::scoped_lock lock(mutex);
    const Judgement judgement = target.judge(std::move(test));
    return {std::string(name_of(judgement.verdict)), judgement.detail};
  }

  const SuiteTest& find_test(const std::string& name) {
    const std::scoped_lock lock(mutex);
    if (tests.empty()) tests = suite_for(target.info().capabilities, latest_suite_version);
    const auto found = std::ranges::lower_bound(tests, name, {}, &SuiteTest::name);
    if (found == tests.end() || found->name != name)
      throw InvalidInput(fmt::format("this device's suite has no test {:?}", name));
    return *found;
  }

  Outcome run(const spirv::Executable& executable) {
    const std::scoped_lock lock(mutex);
    return run_on_device(target.device(), executable);
  }

  std::mutex mutex;
  Target target;
  std::vector<SuiteTest> tests;
};

DeviceUnderTest::DeviceUnderTest(const DeviceOptions& options)
    : state_(std::make_shared<State>(options)) {}

std::string DeviceUnderTest::description() const { return state_->target.description(); }

CaseResult DeviceUnderTest::run_case(const std::string& text) const {
  return state_->judge(parse_case(text, "the case").test);
}

std::vector<std::string> DeviceUnderTest::suite(std::uint32_t version) const {
  require_suite_version(version);
  std::vector<std::string> all;
  std::ranges::transform(suite_for(state_->target.info().capabilities, version),
                         std::back_inserter(all), &SuiteTest::name);
  return all;
}

CaseResult DeviceUnderTest::run_test(const std::string& name) const {
  return state_->judge(state_->find_test(name).build());
}

DispatchResult DeviceUnderTest::run_shader(const std::vector<std::uint32_t>& spirv,
                                           const Dispatch& dispatch) const {
  const Target& target = state_->target;
  if (target.info().id.api != Api::vulkan) throw InvalidInput("a shader runs on vulkan[:N] only");
  if (dispatch.robust) throw Unsupported("the device is open without robust buffer access");
  if (dispatch.profile.empty() && !target.profile())
    throw InvalidInput("no profile names this device; give one, such as sm90-vulkan or exact");
  const Profile profile =
      dispatch.profile.empty() ? *target.profile() : load_profile(dispatch.profile);
  const spirv::Module module(spirv, spirv::validation_for(dispatch.allowed));
  const spirv::Pipeline pipeline(module, profile, dispatch);
  const spirv::Executable executable(pipeline, dispatch);
  DispatchResult result = spirv::run(executable);
  if (!result.errors.empty())
    throw UndefinedBehavior(fmt::to_string(fmt::join(result.errors, "\n")));

  Outcome outcome = state_->run(executable);
  if (outcome.status == Outcome::Status::unsupported) throw Unsupported(outcome.message);
  if (outcome.status != Outcome::Status::done) throw Error(describe_death(outcome));
  result.buffers = std::move(outcome.buffers);
  return result;
}

}  // namespace coopref
