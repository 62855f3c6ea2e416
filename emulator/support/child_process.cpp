#include "emulator/support/child_process.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace coopref {
namespace {

/// The child's exit code, which says what it has written to the pipe.
enum class ChildEnd : std::uint8_t { result, error, invalid_input, unsupported };

constexpr std::array crash_signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

[[noreturn]] void be_the_child(const std::function<std::string()>& work, int output) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // the work may never end
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (const int number : crash_signals) std::signal(number, SIG_DFL);  // not a sanitizer's
  const auto finish = [&](ChildEnd end, std::string_view text) {
    std::FILE* stream = fdopen(output, "wb");
    const bool sent = stream && std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
                      std::fclose(stream) == 0;
    _exit(static_cast<int>(sent ? end : ChildEnd::error));
  };
  try {
    finish(ChildEnd::result, work());
  } catch (const InvalidInput& error) {
    finish(ChildEnd::invalid_input, error.what());
  } catch (const Unsupported& error) {
    finish(ChildEnd::unsupported, error.what());
  } catch (const std::bad_alloc&) {
    finish(ChildEnd::error, "out of memory");
  } catch (const std::exception& error) {
    finish(ChildEnd::error, error.what());
  }
  std::abort();
}

std::string read_to_the_end(int input) {
  std::string text;
  std::array<char, 1 << 14> piece;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(input, piece.data(), piece.size()))) {
    if (count < 0) break;
    text.append(piece.data(), count);
  }
  return text;
}

}  // namespace

std::string in_child_process(std::string_view worker, const std::function<std::string()>& work) {
  const auto failure = [&](int cause) {
    return Error(fmt::format("{} could not run: {}", worker, std::strerror(cause)));
  };
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would discard the child's status
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw failure(errno);
  const pid_t child = fork();
  if (child == 0) be_the_child(work, ends[1]);
  const int cause = errno;
  close(ends[1]);
  std::string text = read_to_the_end(ends[0]);
  close(ends[0]);
  if (child < 0) throw failure(cause);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) throw failure(errno);

  if (WIFSIGNALED(status)) {
    const char* how = strsignal(WTERMSIG(status));
    if (std::ranges::count(crash_signals, WTERMSIG(status)) > 0)
      throw ToolCrash(fmt::format("{} crashed on it ({})", worker, how));
    throw Error(fmt::format("{} was stopped ({})", worker, how));
  }
  const auto end = static_cast<ChildEnd>(WEXITSTATUS(status));
  if (end == ChildEnd::result) return text;
  if (end == ChildEnd::invalid_input) throw InvalidInput(text);
  if (end == ChildEnd::unsupported) throw Unsupported(text);
  throw Error(text.empty() ? fmt::format("{} ended without a result", worker) : text);
}

}  // namespace coopref
