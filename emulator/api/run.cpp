#include "emulator/api/run.h"

#include "coopref/emulator.h"
#include "emulator/api/argument.h"
#include "emulator/matrix/typing.h"
#include "emulator/numeric/float_environment.h"

namespace coopref {
namespace core {
namespace {

thread_local Run* innermost = nullptr;

Machine make_machine(const std::string& profile, const EmulatorOptions& options) {
  Machine machine{.profile = load_profile(profile),
                  .options = {.lane_shuffle = options.shuffle_lanes, .classify = false}};
  const Capabilities& capabilities = machine.profile.capabilities;
  machine.launch = {1, options.subgroups,
                    options.subgroup_size.value_or(capabilities.subgroup_sizes.at(0))};
  constexpr std::uint32_t most = 1024;
  for (const std::uint32_t count : {machine.launch.subgroups, machine.launch.subgroup_size}) {
    if (count < 1 || count > most) {
      throw InvalidInput(
          fmt::format("subgroups and subgroup_size are from 1 to {}, not {}", most, count));
    }
  }
  if (const auto problem = capabilities.launch_problem(machine.launch, Scope::subgroup, 0)) {
    throw Unsupported(fmt::format("profile {}: {}", profile, *problem));
  }
  for (const std::string& name : options.allowed) {
    machine.options.allowed.insert(
        parse_argument("allowed", [&] { return parse_allowed_rule(name); }));
  }
  return machine;
}

}  // namespace

Run::Run(std::shared_ptr<const Machine> machine)
    : machine_(std::move(machine)),
      context_(machine_->profile, machine_->launch, machine_->options) {}

Run& Run::current() {
  if (!innermost) throw InvalidInput("no profile is chosen: use matrices within Emulator::run");
  return *innermost;
}

bool Run::allows(Rule rule) {
  return innermost && innermost->machine_->options.allowed.contains(rule);
}

const LaneLayout& Run::lanes(const MatrixType& type) {
  for (const auto& [known, layout] : lanes_) {
    if (known == type) return layout;
  }
  const auto& [profile, launch, options] = *machine_;
  return lanes_
      .emplace_back(
          type, lane_layout(profile, type, launch.invocations(type.scope), options.lane_shuffle))
      .second;
}

MatrixType Run::begin(const Kind& kind) {
  context_.begin_collective();
  const MatrixType type = matrix_type(kind);
  const Capabilities& capabilities = machine_->profile.capabilities;
  context_.enforce(check_launch(capabilities, machine_->launch, type.scope, 0));
  context_.enforce(check_listed(capabilities, machine_->launch, type));
  return type;
}

struct Running::State {
  std::shared_ptr<Run> run;
  Run* outer;
  DefaultFloatEnvironment environment;
};

Running::Running(std::shared_ptr<const Machine> machine)
    : state_(new State{std::make_shared<Run>(std::move(machine)), innermost}) {
  innermost = state_->run.get();
}

Running::~Running() { innermost = state_->outer; }

void each_invocation(Scope scope, const std::function<void()>& body) {
  Run& run = Run::current();
  run.context().begin_collective();
  const Context::Callbacks callbacks(run.context());
  const struct Leave {
    Run& left;
    ~Leave() { left.invocation.reset(); }
  } leave{run};
  const std::uint32_t count = run.context().launch().invocations(scope);
  for (run.invocation = 0; run.invocation < count; ++*run.invocation) body();
}

std::uint32_t invocation() {
  const auto present = Run::current().invocation;
  if (!present) throw InvalidInput("no invocation is chosen: do this within each_invocation");
  return *present;
}

}  // namespace core

Emulator::Emulator(const std::string& profile, const EmulatorOptions& options)
    : machine_(std::make_shared<core::Machine>(core::make_machine(profile, options))) {}

}  // namespace coopref
