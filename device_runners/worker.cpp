#include "device_runners/worker.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "device_runners/backtrace.h"
#include "device_runners/messages.h"

namespace coopref {
namespace {

template <class Action>
Reply attempt(const Action& action) {
  Reply reply;
  try {
    action(reply);
  } catch (const Unsupported& error) {
    reply = {Reply::Status::unsupported, error.what()};
  } catch (const InvalidInput& error) {
    reply = {Reply::Status::invalid, error.what()};
  } catch (const MachineFailure& error) {
    reply = {Reply::Status::machine_failed, error.what()};
  } catch (const CompilerFault& fault) {
    reply = {.status = Reply::Status::failed, .message = fault.what(), .site = fault.site};
  } catch (const std::exception& error) {
    reply = {Reply::Status::failed, error.what()};
  }
  return reply;
}

// A compiler that exhausts the host's memory is at fault, but in a run only buffers take much.
constexpr const char* no_memory = "the host has no memory for the buffers";

void run(Runner& runner, Buffers& buffers) {
  try {
    runner.run(buffers);
  } catch (const std::bad_alloc&) {
    throw MachineFailure(no_memory);
  }
}

/// A worker leads a session of its own. So the terminal's signals, which are no crash, do not reach
/// it, and whatever it starts can be ended with it.
class Session {
 public:
  Session() { setsid(); }

  void own(const std::string& folder) {
    const std::scoped_lock lock(mutex_);
    folder_ = folder;
  }

  /// Runs no destructor, since drivers can hang while they unload.
  [[noreturn]] void end() {
    mutex_.lock();
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
    killpg(getpid(), SIGKILL);
    std::_Exit(0);
  }

  /// Ends it when the parent does, even while a driver hangs.
  void follow_parent() {
    std::thread([this] {
      pollfd input{STDIN_FILENO, 0, 0};
      while (poll(&input, 1, -1) <= 0) {
      }
      end();
    }).detach();
  }

 private:
  std::mutex mutex_;
  std::string folder_;
};

}  // namespace

void serve(const std::function<std::unique_ptr<Runner>()>& open) {
  // What a driver prints must not get into the replies.
  std::FILE* replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "wb");
  if (!replies || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw Error("a worker needs its standard output and standard error");
  // A campaign can crash a driver thousands of times.
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  report_crashes(fileno(replies));
  std::signal(SIGPIPE, [](int) {});  // an outside compiler would inherit SIG_IGN
  Session session;
  session.follow_parent();

  const auto send = [&](const Reply& reply) {
    const Bytes bytes = encode(reply);
    if (std::fwrite(bytes.data(), 1, bytes.size(), replies) != bytes.size() ||
        std::fflush(replies) != 0)
      session.end();
  };
  const auto receive = [](std::span<std::uint8_t> bytes) {
    return std::fread(bytes.data(), 1, bytes.size(), stdin) == bytes.size();
  };
  std::unique_ptr<Runner> runner;
  send(attempt([&](Reply& reply) {
    runner = open();
    reply.info = runner->info();
    session.own(reply.info->scratch);
  }));
  try {
    while (auto request = runner ? receive_request(receive) : std::nullopt) {
      send(attempt([&](Reply& reply) {
        if (request->kernel) {
          runner->compile(*request->kernel);
          reply.preparation_time = runner->preparation_time();
          return;
        }
        run(*runner, request->buffers);
        reply.buffers = std::move(request->buffers);
      }));
    }
  } catch (const std::bad_alloc&) {
    send({Reply::Status::machine_failed, no_memory});
  }
  session.end();
}

}  // namespace coopref
