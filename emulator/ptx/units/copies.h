// What the bulk copies of bytes and of tensors have in common.
#pragma once

#include "emulator/ptx/units/mbarriers.h"

namespace coopref::ptx {

/// Bytes move at once, which is one of the schedules that a GPU may take. The checks see the copy
/// as an actor of its own, which is over only when a thread has waited for it.
class BulkCopy {
 public:
  /// One into shared memory, or with no mbarrier one out of it.
  BulkCopy(Warp& w, std::uint32_t lane, const std::optional<Location>& mbarrier);

  /// Needs checks.
  Event event(Role role) const;
  void complete(std::uint64_t bytes);

 private:
  Warp& w_;
  std::uint32_t lane_;
  std::optional<MbarrierUse> use_;
};

/// Calls `copy` with the place in shared memory of each block that gets the bytes.
void for_receivers(Warp& w, std::uint32_t lane, const step::Completion& completion,
                   const Location& to, const std::function<void(BulkCopy&, const Location&)>& copy);

/// Copies, or combines element by element.
void deliver(Warp& w, const std::optional<Update>& reduction, Memory& to, std::uint64_t to_offset,
             const Memory& from, std::uint64_t from_offset, std::uint64_t size);

}  // namespace coopref::ptx
