#include "device_runners/device.h"

#include <csignal>
#include <cstring>

#include <reproc++/reproc.hpp>

#include "device_runners/messages.h"

namespace coopref {
namespace {

using Clock = std::chrono::steady_clock;

// Many drivers that start at once on one GPU take their time.
constexpr Device::Seconds start_timeout{120};
// A process that is stuck in the kernel outlives SIGKILL, and is then left behind.
constexpr reproc::milliseconds kill_timeout{5000};
constexpr int retry_factor = 4;

}  // namespace

class Device::Worker {
 public:
  explicit Worker(const std::vector<std::string>& command) {
    std::signal(SIGPIPE, SIG_IGN);  // a write to a dead worker must fail, not end this process
    reproc::options options;
    options.redirect.err.type = reproc::redirect::parent;
    options.stop.first = {reproc::stop::kill, kill_timeout};
    if (const std::error_code error = process_.start(command, options)) {
      throw Error(fmt::format("cannot start {}: {}", command.front(), error.message()));
    }
  }

  void send(const Request& request) {
    const Bytes bytes = encode(request);
    for (std::size_t sent = 0; sent < bytes.size();) {
      const auto [count, error] = process_.write(&bytes[sent], bytes.size() - sent);
      if (error) return;  // the missing reply tells
      sent += count;
    }
  }

  /// Nothing if the worker died or ran out of time.
  std::optional<Reply> receive(Seconds timeout) {
    const auto deadline = Clock::now() + timeout;
    return receive_reply([&](std::span<std::uint8_t> rest) {
      while (!rest.empty()) {
        const Seconds left = deadline - Clock::now();
        timed_out_ = left.count() <= 0;
        if (timed_out_) return false;
        const auto wait = std::chrono::ceil<reproc::milliseconds>(std::min(left, Seconds(60)));
        if (process_.poll(reproc::event::out, wait).first == 0) continue;
        const auto [count, error] = process_.read(reproc::stream::out, rest.data(), rest.size());
        if (error) return false;
        rest = rest.subspan(count);
      }
      return true;
    });
  }

  bool timed_out() const { return timed_out_; }

  std::string why_silent(Seconds timeout) {
    if (timed_out_) return fmt::format("no answer in {:g} s", timeout.count());
    const int status = process_.wait(kill_timeout).first;
    constexpr int signal_base = 128;  // reproc reports a signal as a shell does
    return status > signal_base
               ? fmt::format("the worker died: {}", strsignal(status - signal_base))
               : fmt::format("the worker exited with status {}", status);
  }

 private:
  reproc::process process_;
  bool timed_out_ = false;
};

Device::Device(std::vector<std::string> command, Seconds timeout)
    : command_(std::move(command)), timeout_(timeout) {
  start();
}

Device::Device(Device&&) noexcept = default;
Device::~Device() = default;

void Device::start() {
  auto worker = std::make_unique<Worker>(command_);
  const auto reply = worker->receive(start_timeout);
  if (!reply) throw Error("the device did not open: " + worker->why_silent(start_timeout));
  if (reply->status == Reply::Status::unsupported) throw Unsupported(reply->message);
  if (reply->status == Reply::Status::invalid) throw InvalidInput(reply->message);
  if (reply->status != Reply::Status::done)
    throw Error("the device did not open: " + reply->message);
  info_ = *reply->info;
  worker_ = std::move(worker);
}

Outcome Device::execute(const Kernel& kernel, const Buffers& inputs, bool compiled) {
  Outcome outcome =
      attempt(kernel, inputs, compiled && worker_ ? Phase::run : Phase::compile, timeout_);
  if (outcome.status != Outcome::Status::timeout) return outcome;
  return attempt(kernel, inputs, Phase::compile, retry_factor * timeout_);
}

Outcome Device::attempt(const Kernel& kernel, const Buffers& inputs, Phase first, Seconds limit) {
  using enum Outcome::Status;
  if (!worker_) start();
  Buffers buffers = inputs;
  buffers.insert(buffers.end(), kernel.own_buffers.begin(), kernel.own_buffers.end());
  for (const Phase phase : all_of<Phase>()) {
    if (phase < first) continue;
    const auto sent = Clock::now();
    worker_->send(phase == Phase::compile ? Request{kernel} : Request{.buffers = buffers});
    auto reply = worker_->receive(limit);
    if (phase == Phase::compile)
      compile_time_ += Clock::now() - sent - Seconds(reply ? reply->preparation_time : 0);
    if (reply && reply->status == Reply::Status::unsupported) {
      return {unsupported, phase, reply->message};
    }
    if (!reply || reply->status != Reply::Status::done) {
      // A lost Vulkan device stays lost, and CUDA's errors in a kernel last as long as the process.
      const auto failed = std::move(worker_);
      if (reply && reply->status == Reply::Status::machine_failed)
        throw MachineFailure(fmt::format("{}: {}", info_.id, reply->message));
      return {failed->timed_out() ? timeout : crash, phase,
              reply ? reply->message : failed->why_silent(limit)};
    }
    if (phase == Phase::run) buffers = std::move(reply->buffers);
  }
  buffers.resize(inputs.size());
  return {.buffers = std::move(buffers)};
}

}  // namespace coopref
