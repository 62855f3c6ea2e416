#include "device_runners/backtrace.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <span>
#include <sstream>

#include <boost/core/demangle.hpp>
#include <boost/stacktrace/safe_dump_to.hpp>
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include "device_runners/messages.h"
#include "emulator/support/files.h"

namespace coopref {
namespace {

constexpr std::size_t max_frames = 48, frames_of_a_site = 3;
constexpr std::string_view generated_code = "(generated code)", stack_overflow = "(stack overflow)";
// A failed assertion, a corrupt heap and an uncaught exception all end in these, whatever the
// fault.
constexpr auto runtime_libraries =
    name_list("libc.so", "libc-", "libpthread", "libstdc++", "libc++", "libgcc_s");

int crash_descriptor = -1;
std::array<struct sigaction, NSIG> earlier_actions;
std::uintptr_t stack_start = 0, stack_size = 0;  // of the main thread, with the guard beyond it

// The heap may be broken or locked, so nothing from here to the handler's end allocates.
void write_last_words(const void* bytes, std::size_t size) {
  std::ignore = write(crash_descriptor, bytes, size);
}

bool is_runtime(std::string_view file) {
  return std::ranges::any_of(runtime_libraries, [&](auto name) { return file.starts_with(name); });
}

/// Of a crash in a driver, the frames of coopref that called it tell nothing, and are left out.
void write_frames(std::span<const void* const> frames) {
  Dl_info own{};
  dladdr(&crash_descriptor, &own);
  bool in_driver = false;
  for (const void* address : frames) {
    std::array<char, 1024> line;
    char* end = line.data();
    if (Dl_info found; dladdr(address, &found) != 0) {
      const bool is_own = found.dli_fbase == own.dli_fbase;
      if (is_own && in_driver) return;
      std::string_view file = found.dli_fname;
      file.remove_prefix(file.rfind('/') + 1);
      in_driver = in_driver || (!is_own && !is_runtime(file));
      const auto offset =
          static_cast<const char*>(address) - static_cast<const char*>(found.dli_fbase);
      end = fmt::format_to_n(end, line.size() - 1, "{}+{:#x}\t{}", file, offset,
                             found.dli_sname ? found.dli_sname : "")
                .out;
    } else {
      end = std::ranges::copy(generated_code, end).out;
    }
    *end++ = '\n';
    write_last_words(line.data(), end - line.data());
  }
}

void on_crash(int number, siginfo_t* cause, void*) {
  // A driver's threads often crash together. The first one ends the process.
  static std::atomic_flag taken;
  while (taken.test_and_set()) pause();

  write_last_words(last_words.data(), last_words.size());
  if (number == SIGSEGV &&
      stack_start - reinterpret_cast<std::uintptr_t>(cause->si_addr) < stack_size) {
    write_last_words(stack_overflow.data(), stack_overflow.size());
    write_last_words("\n", 1);
  }
  std::array<const void*, max_frames> frames{};
  boost::stacktrace::safe_dump_to(static_cast<void*>(frames.data()), sizeof(frames));
  // The handler returns to the kernel's trampoline, and the frames of the crash lie beyond that.
  const auto end = std::ranges::find(frames, nullptr);
  const auto trampoline = std::find(frames.begin(), end, __builtin_return_address(0));
  if (trampoline != end) write_frames({trampoline + 1, end});
  sigaction(number, &earlier_actions[number], nullptr);
  std::raise(number);
}

}  // namespace

void report_crashes(int descriptor) {
  crash_descriptor = descriptor;
  // A compiler that recurses without end leaves no room on its own stack.
  static std::array<char, 1 << 17> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  stack_start = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  stack_size = std::min(limit.rlim_cur, 65536 * mebibyte) + mebibyte;
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_ONSTACK | SA_SIGINFO;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(number, &action, &earlier_actions[number]);
}

Backtrace parse_backtrace(std::string_view text) {
  Backtrace frames;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t tab = line.find('\t');
    const std::string symbol = tab == line.npos ? "" : line.substr(tab + 1);
    frames.push_back(line.substr(0, tab));
    // A short name of C would pass for the encoding of a type.
    if (!symbol.empty())
      frames.back() +=
          ' ' + (symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol);
  }
  return frames;
}

std::string backtrace_lines(const Backtrace& backtrace) {
  std::string lines;
  for (const std::string& frame : backtrace) lines += fmt::format("  at {}\n", frame);
  return lines;
}

std::string crash_site(const Backtrace& backtrace) {
  const auto place = [](std::string_view frame) {
    return frame.substr(0, frame.find(' ', frame.find("+0x")));
  };
  std::vector<std::string_view> site;
  if (!backtrace.empty() && backtrace.front() == stack_overflow) {
    // The room runs out anywhere in a recursion, so one call of the cycle stands for it.
    for (const std::string& frame : backtrace) {
      if (std::ranges::count(backtrace, frame) > 1) site.push_back(place(frame));
    }
    return site.empty() ? "" : fmt::format("{} {}", std::ranges::min(site), stack_overflow);
  }
  for (const std::string_view frame : backtrace) {
    if (frame == generated_code || site.size() == frames_of_a_site) break;
    if (!is_runtime(frame)) site.push_back(place(frame));
  }
  return fmt::to_string(fmt::join(site, " from "));
}

}  // namespace coopref
