#include "emulator/numeric/parallel.h"

#include <algorithm>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace coopref {

unsigned usable_threads(unsigned limit) {
  const auto available = static_cast<unsigned>(tbb::this_task_arena::max_concurrency());
  return limit == 0 ? available : std::min(limit, available);
}

void run_in_parallel(std::size_t count, unsigned thread_limit,
                     const std::function<void(std::size_t)>& task) {
  if (count == 1 || thread_limit == 1) {  // an arena costs more than a small product
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  tbb::task_arena(static_cast<int>(usable_threads(thread_limit))).execute([&] {
    tbb::parallel_for(std::size_t{0}, count, task);
  });
}

}  // namespace coopref
