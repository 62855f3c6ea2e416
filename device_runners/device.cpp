#include "device_runners/device.h"

#include <csignal>
#include <cstring>
#include <filesystem>

#include <reproc++/reproc.hpp>

#include "device_runners/messages.h"
#include "device_runners/user_command.h"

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
    options.stop.first = {reproc::stop::kill, reproc::milliseconds(0)};
    if (const std::error_code error = process_.start(command, options)) {
      throw Error(fmt::format("cannot start {}: {}", command.front(), error.message()));
    }
    group_ = process_.pid().first;
  }

  ~Worker() {
    std::ignore = process_.kill();  // it may have ended already
    killpg(group_, SIGKILL);        // whatever it has started
    process_.wait(kill_timeout);
    std::error_code ignored;
    if (!scratch_.empty()) std::filesystem::remove_all(scratch_, ignored);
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
    const auto fill = [&](std::span<std::uint8_t> rest) {
      while (!rest.empty()) {
        const Seconds left = deadline - Clock::now();
        timed_out_ = left.count() <= 0;
        if (timed_out_) return false;
        const auto wait = std::chrono::ceil<reproc::milliseconds>(std::min(left, Seconds(60)));
        const auto [events, failure] = process_.poll(reproc::event::out, wait);
        if (failure == std::errc::broken_pipe) return false;
        if (events == 0) continue;
        const auto [count, error] = process_.read(reproc::stream::out, rest.data(), rest.size());
        if (error) return false;
        rest = rest.subspan(count);
      }
      return true;
    };
    auto reply = receive_reply(fill);
    if (reply && reply->info) scratch_ = reply->info->scratch;
    if (reply) return reply;
    for (std::uint8_t byte = 0; fill({&byte, 1});) last_words_ += static_cast<char>(byte);
    if (!timed_out_) status_ = process_.wait(kill_timeout).first;
    return std::nullopt;
  }

  // These tell of a worker that gave no reply.
  bool timed_out() const { return timed_out_; }
  int signal() const { return signal_in(status_); }
  Backtrace backtrace() const { return parse_backtrace(last_words_); }

  std::string why_silent(Seconds timeout) const {
    if (timed_out_) return fmt::format("no answer in {:g} s", timeout.count());
    return signal() != 0 ? fmt::format("the worker died: {}", strsignal(signal()))
                         : fmt::format("the worker exited with status {}", status_);
  }

 private:
  reproc::process process_;
  pid_t group_;
  std::string scratch_, last_words_;
  bool timed_out_ = false;
  int status_ = 0;
};

Device::Device(std::vector<std::string> command, Seconds timeout)
    : command_(std::move(command)), timeout_(timeout) {
  info_ = start();
}

Device::Device(Device&&) noexcept = default;
Device::~Device() = default;

DeviceInfo Device::start() {
  auto worker = std::make_unique<Worker>(command_);
  const auto reply = worker->receive(start_timeout);
  if (!reply) throw Error("the device did not open: " + worker->why_silent(start_timeout));
  if (reply->status == Reply::Status::unsupported) throw Unsupported(reply->message);
  if (reply->status == Reply::Status::invalid) throw InvalidInput(reply->message);
  if (reply->status != Reply::Status::done)
    throw Error("the device did not open: " + reply->message);
  worker_ = std::move(worker);
  return *reply->info;
}

void Device::restart() {
  DeviceInfo now;
  try {
    now = start();
  } catch (const Error& error) {
    // As Unsupported it would pass for a verdict on each case that is left.
    throw Error(fmt::format("{} did not open again: {}", info_.id, error.what()));
  }
  if (now.name == info_.name && now.driver == info_.driver && now.build == info_.build) return;
  worker_.reset();
  // When a GPU drops out, the next device takes its number.
  if (now.name != info_.name) throw Error(fmt::format("{} is now {}", info_.id, now.name));
  throw MachineFailure(fmt::format("{}: its driver was replaced while in use", info_.id));
}

Outcome Device::execute(const Kernel& kernel, const Buffers& inputs, bool compiled) {
  was_killed_ = false;
  Outcome outcome =
      attempt(kernel, inputs, compiled && worker_ ? Phase::run : Phase::compile, timeout_);
  if (outcome.status != Outcome::Status::timeout && !was_killed_) return outcome;
  return attempt(kernel, inputs, Phase::compile, retry_factor * timeout_);
}

Outcome Device::attempt(const Kernel& kernel, const Buffers& inputs, Phase first, Seconds limit) {
  using enum Outcome::Status;
  if (!worker_) restart();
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
    // A compiler that comes before the device has left it sound, and Slang is slow to start again.
    if (reply && !reply->site.empty()) return {crash, phase, reply->message, {}, {}, reply->site};
    if (!reply || reply->status != Reply::Status::done) {
      // A lost Vulkan device stays lost, and CUDA's errors in a kernel last as long as the process.
      const auto failed = std::move(worker_);
      const std::string message = reply ? reply->message : failed->why_silent(limit);
      if (reply ? reply->status == Reply::Status::machine_failed
                : is_from_outside(failed->signal()))
        throw MachineFailure(fmt::format("{}: {}", info_.id, message));
      if (reply && reply->status == Reply::Status::invalid)
        throw InvalidKernel("coopref made a kernel that is not valid: " + message);
      was_killed_ = failed->signal() == SIGKILL;
      const Backtrace backtrace = failed->backtrace();
      return {failed->timed_out() ? timeout : crash,
              phase,
              message,
              {},
              backtrace,
              crash_site(backtrace)};
    }
    if (phase == Phase::run) buffers = std::move(reply->buffers);
  }
  buffers.resize(inputs.size());
  return {.buffers = std::move(buffers)};
}

}  // namespace coopref
