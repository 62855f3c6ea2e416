#pragma once

#include <cstddef>
#include <functional>

namespace coopref {

/// How many threads a limit allows on this machine. A limit of 0 is none.
unsigned usable_threads(unsigned limit);

/// Calls `task` for each index below `count`, in any order.
void run_in_parallel(std::size_t count, unsigned thread_limit,
                     const std::function<void(std::size_t)>& task);

}  // namespace coopref
