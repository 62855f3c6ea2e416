// What every operation of the model needs to know: the profile, who is acting, and what to check.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "emulator/matrix/rule.h"
#include "emulator/profiles/profile.h"

namespace coopref {

enum class Storage : std::uint8_t { buffer, shared };
constexpr auto names(Storage) { return name_list("buffer", "shared"); }

/// An invocation, or a scope instance, whose accesses any of its invocations may make.
struct Agent {
  static constexpr std::uint32_t all = ~0U;

  std::uint32_t workgroup = 0;
  std::uint32_t subgroup = all;
  std::uint32_t lane = all;

  bool operator==(const Agent&) const = default;
};
std::string format_as(const Agent& agent);

/// Who touched memory, where in the program, and after how many barriers over that storage.
struct Access {
  Agent agent;
  std::uint32_t site = 0;
  std::uint32_t workgroup_epoch = 0, subgroup_epoch = 0;
  bool is_private = false;  // lacks NonPrivatePointer, so that barriers do not cover it
  bool acquired = false;    // its workgroup has synchronized with the others through an atomic

  bool happens_before(const Access& later) const {
    if (agent.workgroup != later.agent.workgroup) return later.acquired;
    if (workgroup_epoch < later.workgroup_epoch) return true;
    if (agent.subgroup == Agent::all || agent.subgroup != later.agent.subgroup) return false;
    if (subgroup_epoch < later.subgroup_epoch) return true;
    // Lanes do not run in lockstep: without a barrier, only one lane's own accesses are ordered.
    return agent.lane != Agent::all && agent.lane == later.agent.lane;
  }
  bool operator==(const Access&) const = default;
};

struct Options {
  std::set<Rule> allowed;
  bool robust = false;  // stray strided reads give zero, and stray strided writes are dropped
  std::optional<std::uint64_t> lane_shuffle;  // a seed that scrambles every lane layout
  bool classify = true;                       // track Reliance and Leeway, which only a judge needs
  bool checks = true;                         // without them, every rule that can be allowed is
};

/// What a run has needed beyond the specifications.
struct Reliance {
  bool portable = true;                    // nothing: every device must give these results
  Evidence evidence = Evidence::measured;  // the weakest that the profile has for what it needed
  std::string subject;                     // what that evidence is about
};

class Context {
 public:
  Context(const Profile& profile, const Launch& launch, Options options = {});

  const Profile& profile() const { return *profile_; }
  const Launch& launch() const { return launch_; }
  const Options& options() const { return options_; }

  // The caller keeps these current.
  Agent agent;
  std::uint32_t site = 0;
  std::function<std::string(std::uint32_t site)> describe_site;
  bool private_access = false, acquired = false;  // as in Access

  /// If set, has the last word on a breach that could be allowed: true lets the run go on.
  std::function<bool(Rule rule, std::string_view detail)> tolerate;

  /// The agent's subgroup, or its workgroup, passes a barrier that covers `storage`.
  void barrier(Scope scope, Storage storage);
  Access access(Storage storage) const;
  std::string describe(std::uint32_t at, const Agent& by) const;
  std::string message(Rule rule, std::string_view detail) const;

  /// Throws UndefinedBehavior unless the rule is allowed.
  void report(Rule rule, std::string_view detail) const;
  [[noreturn]] void fail(Rule rule, std::string_view detail) const;
  void enforce(const std::optional<Breach>& breach) const;

  /// Every collective operation starts with this.
  void begin_collective() const;
  /// Marks the time during which a combiner, decoder or per-element function may run.
  class Callbacks {
   public:
    explicit Callbacks(Context& context) : context_(context) { context_.in_callback_ = true; }
    Callbacks(const Callbacks&) = delete;
    ~Callbacks() { context_.in_callback_ = false; }

   private:
    Context& context_;
  };

  /// Notes that the results now depend on something for which the profile has `evidence`.
  void rely_on(Evidence evidence, std::string_view subject);
  /// Notes a result that portable cases tolerate, but that no profile predicts.
  void rely_unless_portable(std::string_view subject) { unless_portable_ = subject; }
  /// Whether `rely_on(evidence)` would change anything, and so is worth deciding on.
  bool would_note(Evidence evidence) const {
    return options_.classify && (reliance_.portable || evidence > reliance_.evidence);
  }
  bool portable() const { return options_.classify && reliance_.portable; }
  Reliance reliance() const;

  /// The weakest evidence for the multiply-adds so far, which is that for values with a bound.
  Evidence summation_evidence = Evidence::measured;

 private:
  struct Epochs {
    std::uint32_t workgroup = 0;
    std::vector<std::uint32_t> subgroups;
  };

  const Profile* profile_;
  Launch launch_;
  Options options_;
  std::array<Epochs, 2> epochs_;  // by Storage
  Reliance reliance_;
  std::string_view unless_portable_;
  bool in_callback_ = false;
};

}  // namespace coopref
