#include "emulator/memory/access.h"

namespace coopref {

std::string format_as(const Agent& agent) {
  if (agent.workgroup == Agent::all) return "another workgroup";
  std::string text = fmt::format("workgroup {}", agent.workgroup);
  if (agent.subgroup != Agent::all) text += fmt::format(", subgroup {}", agent.subgroup);
  if (agent.lane != Agent::all) text += fmt::format(", lane {}", agent.lane);
  return text;
}

void MemoryUsage::note_load(Storage storage, const Coherence& coherence) {
  Weakest& noted = weakest[static_cast<int>(storage)];
  noted.is_private |= coherence.is_private;
  if (coherence.is_private) return;
  noted.visible = std::min(noted.visible, coherence.reach);
  noted.reaches |= 1U << static_cast<int>(coherence.reach);
}

void MemoryUsage::note_store(Storage storage, const Coherence& coherence) {
  Weakest& noted = weakest[static_cast<int>(storage)];
  noted.is_private |= coherence.is_private;
  if (coherence.is_private) return;
  noted.available = std::min(noted.available, coherence.reach);
  noted.reaches |= 1U << static_cast<int>(coherence.reach);
}

void MemoryUsage::note_atomic(Storage storage, const Semantics& semantics) {
  note_load(storage, {.reach = semantics.scope});
  note_store(storage, {.reach = semantics.scope});
  Weakest& noted = weakest[static_cast<int>(storage)];
  noted.has_atomics = true;
  noted.atomic = std::min(noted.atomic, semantics.scope);
  noted.atomic_semantics |= semantics.storages;
  releases_to_device |=
      storage == Storage::buffer && semantics.release && semantics.scope == Reach::device;
  note_barrier(semantics);
}

void MemoryUsage::note_barrier(const Semantics& semantics) {
  releases_to_device |= semantics.release && semantics.scope == Reach::device &&
                        (semantics.storages & storage_bit(Storage::buffer)) != 0;
}

}  // namespace coopref
