// Where a worker crashed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coopref {

/// Frames, the innermost first, as in "libLLVM.so.21+0x2b1c4e7 LLVMTypeOf". The offset is the one
/// that addr2line takes, and a name follows only if the file exports one.
using Backtrace = std::vector<std::string>;

/// From now on, a crash of this process writes its last words to the descriptor before it ends.
void report_crashes(int descriptor);

/// Reads the text of those words.
Backtrace parse_backtrace(std::string_view text);

/// For people: a line for each frame.
std::string backtrace_lines(const Backtrace& backtrace);

/// The innermost frames that tell one fault from another, in a line. It is empty if the crash was
/// in code that a driver generated, whose addresses mean nothing in another run.
std::string crash_site(const Backtrace& backtrace);

}  // namespace coopref
