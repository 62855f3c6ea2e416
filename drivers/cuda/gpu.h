// The one GPU of a process, and the frame around each call of the driver.
#pragma once

#include <chrono>

#include "drivers/cuda/device.h"
#include "drivers/cuda/function.h"
#include "drivers/cuda/handles.h"

namespace coopref::cuda {

/// Work is done before the call that asks for it returns. So contexts share everything, and streams
/// hold nothing.
struct Gpu {
  struct Context {
    unsigned flags = 0;
  };
  struct Stream {
    unsigned flags = 0;
    int priority = 0;
  };
  struct Event {
    std::optional<std::chrono::steady_clock::time_point> recorded;
  };

  Gpu();

  /// Refuses a handle that is neither a stream nor one of the default ones.
  Stream stream(CUstream handle) const;

  drivers::Session& session = drivers::Session::get();
  const Device device{session.settings.profile};
  Heap heap{device.memory, session.settings.checks};
  Handles<Context> contexts;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Function> functions;  // which are the kernels of libraries too
  Handles<Module> modules;      // and the libraries
  CUcontext primary_context = nullptr;
  int primary_users = 0;
  std::map<CUlimit, std::size_t> limits;
  bool is_lost = false;  // after a breach that cannot go on, until a reset
};

using Action = std::function<void(Gpu&)>;

/// Runs the action under the driver's lock, and turns what it throws into an error code.
CUresult query(const Action& action);
/// The same for a call that fails once the GPU is lost.
CUresult call(const Action& action);

}  // namespace coopref::cuda
