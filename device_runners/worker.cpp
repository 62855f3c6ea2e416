#include "device_runners/worker.h"

#include <cstdio>
#include <cstdlib>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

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

/// Ends this process when its parent does, even while a driver hangs.
void follow_parent() {
  std::thread([] {
    pollfd input{STDIN_FILENO, 0, 0};
    while (poll(&input, 1, -1) <= 0) {
    }
    std::_Exit(0);
  }).detach();
}

}  // namespace

void serve(const std::function<std::unique_ptr<Runner>()>& open) {
  // What a driver prints must not get into the replies.
  std::FILE* replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "wb");
  if (!replies || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw Error("a worker needs its standard output and standard error");
  // A campaign can crash a driver thousands of times.
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  follow_parent();

  const auto send = [&](const Reply& reply) {
    const Bytes bytes = encode(reply);
    if (std::fwrite(bytes.data(), 1, bytes.size(), replies) != bytes.size() ||
        std::fflush(replies) != 0)
      std::_Exit(1);
  };
  const auto receive = [](std::span<std::uint8_t> bytes) {
    return std::fread(bytes.data(), 1, bytes.size(), stdin) == bytes.size();
  };
  std::unique_ptr<Runner> runner;
  send(attempt([&](Reply& reply) {
    runner = open();
    reply.info = runner->info();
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
  std::_Exit(0);  // drivers can hang while they unload
}

}  // namespace coopref
