#include "cli/batch.h"

#include <cstring>

#include "device_runners/runner.h"

namespace coopref::cli {

ExitCode print_error(const std::filesystem::path& file) {
  const auto print = [&](ExitCode code, const char* prefix, const char* message) {
    const bool is_named = std::strstr(message, file.c_str()) != nullptr;
    std::fflush(stdout);
    std::fprintf(stderr, "%s%s%s%s\n", prefix, message, is_named ? "" : ", in ",
                 is_named ? "" : file.c_str());
    return code;
  };
  try {
    throw;
  } catch (const InvalidInput& error) {
    return print(ExitCode::bad_input, "coopref: ", error.what());
  } catch (const UndefinedBehavior& error) {
    return print(ExitCode::undefined_behavior, "", error.what());  // the rule's name comes first
  } catch (const Unsupported& error) {
    return print(ExitCode::unsupported, "coopref: ", error.what());
  } catch (const std::bad_alloc&) {
    return print(ExitCode::failure, "coopref: ", "out of memory");
  } catch (const std::exception& error) {
    return print(ExitCode::failure, "coopref: ", error.what());
  }
}

bool Batch::attempt(const std::filesystem::path& file, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    const bool is_own = dynamic_cast<const InvalidInput*>(&error) ||
                        dynamic_cast<const UndefinedBehavior*>(&error) ||
                        dynamic_cast<const Unsupported*>(&error) ||
                        dynamic_cast<const InvalidKernel*>(&error);
    if (is_single_ || !is_own) throw;
    const ExitCode code = print_error(file);
    first_error_ = first_error_.value_or(code);
    return false;
  }
}

std::string with_margin(std::string_view text, std::string_view margin) {
  std::string lines;
  for (const char c : text) {
    lines += c;
    if (c == '\n') lines += margin;
  }
  return lines;
}

}  // namespace coopref::cli
