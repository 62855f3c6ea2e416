// What one instruction does to memory, and whether a thread knows that to be over.
#pragma once

#include "emulator/ptx/checks/causality.h"

namespace coopref::ptx {

/// Strong accesses do not race with each other. An atomic update is a strong store.
enum class Role : std::uint8_t { store, load, strong_store, strong_load };

constexpr bool writes(Role role) { return role == Role::store || role == Role::strong_store; }
constexpr bool is_strong(Role role) { return role >= Role::strong_store; }

/// The path by which an access reaches memory (ISA 8.6).
enum class Proxy : std::uint8_t {
  generic,
  async,
  tensor_map,
  any,  // operations on mbarriers need no proxy fence, before or after
};

struct Event {
  Source source;
  Time time;
  simt::Site site;
  Agent agent;       // the warp that has issued it
  simt::Mask lanes;  // that have
  Role role;
  Proxy proxy = Proxy::generic;
  /// The warp makes it as one, as in ldmatrix. Then it is ordered with all that its lanes do.
  bool collective = false;
  bool narrow = false;    // strong only within its block
  Time map_acquired = 0;  // for the read of a tensor map

  bool operator==(const Event&) const = default;
};

/// A viewpoint from which earlier events are judged.
struct Viewpoint {
  const Causality& causality;
  const Knowledge& known;

  /// Whether the claim covers what the event's lane did, or what all did for `Agent::all`. This
  /// leaves out what a thread knows of itself.
  bool covers(Knowledge::Claim claim, const Event& event, std::uint32_t lane) const;
  bool follows(const Event& event, std::uint32_t lane) const;
  /// It is cheaper, and may miss that each lane is covered by itself.
  bool surely_follows(const Event& event) const;
};

}  // namespace coopref::ptx
