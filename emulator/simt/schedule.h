// Hands the workgroups of a dispatch to threads, and keeps their atomics in order.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace coopref::simt {

/// Workgroups start in order. One whose atomics must keep their order waits for its turn, which
/// comes when no earlier workgroup has any left to do.
class Schedule {
 public:
  /// Ends a workgroup whose run is no longer wanted.
  struct Abandoned {};

  Schedule(std::uint32_t workgroups, std::uint32_t threads)
      : workgroups_(workgroups), pending_(threads) {
    for (auto& slot : pending_) slot = none;
  }

  std::uint32_t threads() const { return static_cast<std::uint32_t>(pending_.size()); }

  std::optional<std::uint32_t> claim(std::uint32_t thread) {
    // Until the number is known, a lower one must stand for it.
    if (pending_[thread] == none) set_pending(thread, 0);
    const std::uint64_t workgroup = next_++;
    const bool runs = workgroup < workgroups_ && !abandoned_;
    set_pending(thread, runs ? workgroup : none);
    return runs ? std::optional<std::uint32_t>(workgroup) : std::nullopt;
  }

  void await_turn(std::uint32_t workgroup) const {
    for (const auto& slot : pending_) {
      spin_until([&] { return slot >= workgroup; });
      for (std::uint32_t earlier = slot; earlier < workgroup; earlier = slot) slot.wait(earlier);
    }
    poll();
  }
  void pass_turn(std::uint32_t thread, std::uint32_t workgroup) {
    set_pending(thread, workgroup + 1);
  }

  void abandon(std::uint32_t thread) {
    abandoned_ = true;
    set_pending(thread, none);
  }
  void poll() const {
    if (abandoned_) throw Abandoned{};
  }

  /// Held for an atomic that need not wait for its turn.
  std::unique_lock<std::mutex> lock_atomics() {
    std::unique_lock lock(atomics_, std::defer_lock);
    if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
    return lock;
  }

 private:
  /// Most waits are over sooner than a sleeping thread would wake.
  static bool spin_until(auto is_over) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
    while (!is_over()) {
      if (std::chrono::steady_clock::now() > end) return false;
    }
    return true;
  }

  static constexpr std::uint32_t none = ~0U;

  void set_pending(std::uint32_t thread, std::uint32_t workgroup) {
    pending_[thread] = workgroup;
    pending_[thread].notify_all();
  }

  std::uint32_t workgroups_;
  std::mutex atomics_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<bool> abandoned_ = false;
  /// By thread: the first workgroup whose atomics it may yet do.
  std::vector<std::atomic<std::uint32_t>> pending_;
};

}  // namespace coopref::simt
