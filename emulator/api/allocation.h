// The memory behind the typed API's buffers and shared arrays.
#pragma once

#include <mutex>

#include "coopref/core.h"
#include "emulator/matrix/tensor_address.h"
#include "emulator/matrix/transfer.h"

namespace coopref::core {

/// It outlives runs and is shared between them, so it has a context of its own. Accesses take
/// effect in the order in which they are called, so none of them race.
class Allocation {
 public:
  explicit Allocation(Memory memory);

  /// One access, which excludes those of other threads.
  class Turn {
   public:
    Turn(const Address& address, Direction direction);

    Context& context() const { return allocation_.context_; }
    const Pointer& pointer() const { return pointer_; }

   private:
    Allocation& allocation_;
    std::lock_guard<std::recursive_mutex> lock_;  // a decoder reads during its load
    Pointer pointer_;
  };

 private:
  Memory memory_;
  Context context_;
  RaceDetector races_;  // which can only find a store that overlaps itself
  std::recursive_mutex mutex_;
};

}  // namespace coopref::core
