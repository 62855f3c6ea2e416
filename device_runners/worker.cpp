#include "device_runners/worker.h"

#include <cstdio>
#include <cstdlib>
#include <thread>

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
  } catch (const std::exception& error) {
    reply = {Reply::Status::failed, error.what()};
  }
  return reply;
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
  std::FILE* replies = fdopen(dup(STDOUT_FILENO), "wb");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  // A campaign can crash a driver thousands of times.
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  follow_parent();

  const auto send = [&](const Reply& reply) {
    const Bytes bytes = encode(reply);
    std::fwrite(bytes.data(), 1, bytes.size(), replies);
    std::fflush(replies);
  };
  const auto receive = [](std::span<std::uint8_t> bytes) {
    return std::fread(bytes.data(), 1, bytes.size(), stdin) == bytes.size();
  };
  std::unique_ptr<Runner> runner;
  send(attempt([&](Reply& reply) {
    runner = open();
    reply.info = runner->info();
  }));
  while (auto request = receive_request(receive)) {
    send(attempt([&](Reply& reply) {
      if (request->kernel) return runner->compile(*request->kernel);
      runner->run(request->buffers);
      reply.buffers = std::move(request->buffers);
    }));
  }
  std::_Exit(0);  // drivers can hang while they unload
}

}  // namespace coopref
