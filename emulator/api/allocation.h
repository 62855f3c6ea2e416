// The memory behind the typed API's buffers and shared arrays.
#pragma once

#include <mutex>

#include "coopref/core.h"
#include "emulator/matrix/memory.h"
#include "emulator/matrix/tensor_address.h"

namespace coopref::core {

/// It outlives runs and is shared between them, so it has a context of its own. Accesses take
/// effect in the order in which they are called: that context passes a barrier between them.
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
  std::recursive_mutex mutex_;
  Direction latest_ = Direction::load;
};

}  // namespace coopref::core
