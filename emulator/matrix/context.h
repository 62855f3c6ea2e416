// What every operation of the model needs to know: the profile, who is acting, and what to check.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "emulator/matrix/rule.h"
#include "emulator/memory/race_detector.h"
#include "emulator/profiles/profile.h"

namespace coopref {

struct Options {
  std::set<Rule> allowed;
  bool robust = false;  // stray strided reads give zero, and stray strided writes are dropped
  std::optional<std::uint64_t> lane_shuffle;  // a seed that scrambles every lane layout
  bool classify = true;  // track Portability and Tolerance, which only a judge needs
  bool checks = true;    // without them, every rule that can be allowed is
};

/// What a run has needed beyond the specifications.
struct Portability {
  bool portable = true;                    // nothing: every device must give these results
  Evidence evidence = Evidence::measured;  // the weakest that the profile has for what it needed
  std::string subject;                     // what that evidence is about
};

/// For a launch whose accesses are all coherent, and that has no atomics.
RaceDetector race_detector_for(const Launch& launch);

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
  std::function<std::string(const Agent&)> describe_agent;  // if not in Vulkan's words
  RaceDetector* races = nullptr;                            // without one, none are found
  Coherence coherence;                                      // of the next transfer
  std::uint32_t tile = 0;                                   // as in Access
  /// The site at which the undefined elements of the next store arose.
  std::optional<std::uint32_t> origin;
  /// If it is empty, a load that meets an undefined element sets it to where that arose.
  std::optional<std::uint32_t> origin_read;

  /// If set, has the last word on a breach that could be allowed: true lets the run go on.
  std::function<bool(Rule rule, std::string_view detail)> tolerate;
  /// If set, tells whether a rule is allowed at the present site.
  std::function<bool(Rule rule)> allowed_here;

  /// The agent's subgroup, or its workgroup, passes a barrier that releases and acquires `storage`.
  void barrier(Scope scope, Storage storage);
  std::string describe(std::uint32_t at, const Agent& by) const;
  std::string message(Rule rule, std::string_view detail) const;

  /// Throws UndefinedBehavior unless the rule is allowed.
  void report(Rule rule, std::string_view detail) const;
  [[noreturn]] void fail(Rule rule, std::string_view detail) const;
  /// Reports each race under its rule, as a breach by the agent of its later access.
  void report(const Memory& memory, Races found) {
    for (const Race& race : found) report(memory, race);
  }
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
  void depend_on(Evidence evidence, std::string_view subject);
  /// Notes a result that portable cases tolerate, but that no profile predicts.
  void depend_unless_portable(std::string_view subject) { unless_portable_ = subject; }
  /// Whether `depend_on(evidence)` would change anything, and so is worth deciding on.
  bool would_note(Evidence evidence) const {
    return options_.classify && (portability_.portable || evidence > portability_.evidence);
  }
  bool portable() const { return options_.classify && portability_.portable; }
  Portability portability() const;

  /// The weakest evidence for the multiply-adds so far, which is that for values with a bound.
  Evidence summation_evidence = Evidence::measured;

 private:
  void report(const Memory& memory, const Race& race);

  const Profile* profile_;
  Launch launch_;
  Options options_;
  Portability portability_;
  std::string_view unless_portable_;
  bool in_callback_ = false;
};

}  // namespace coopref
