// How work is shared out: between machines, and between the threads of one.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace coopref {

/// Every `count`th piece of some work.
struct Shard {
  std::uint64_t remainder = 0, count = 1;

  bool has(std::uint64_t piece) const { return piece % count == remainder; }
  auto operator<=>(const Shard&) const = default;
};

/// Calls `work` on so many threads, numbered from 0. The first error sets `stopping`, and is thrown
/// when all have returned.
inline void run_jobs(
    std::uint32_t count,
    const std::function<void(std::uint32_t job, const std::atomic<bool>& stopping)>& work) {
  std::atomic<bool> stopping = false;
  std::exception_ptr failure;
  const auto guarded = [&](std::uint32_t job) {
    try {
      work(job, stopping);
    } catch (...) {
      if (!stopping.exchange(true)) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::uint32_t job = 1; job < count; ++job) others.emplace_back(guarded, job);
    guarded(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace coopref
