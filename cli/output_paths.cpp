#include "cli/output_paths.h"

#include <cerrno>
#include <cstring>

#include <fmt/format.h>
#include <unistd.h>

#include "coopref/error.h"

namespace coopref::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(std::string_view flag, const fs::path& path, std::string_view problem) {
  throw InvalidInput(fmt::format("{}: {:?} {}", flag, path.string(), problem));
}

void require_writable(const fs::path& path, std::string_view flag) {
  if (access(path.c_str(), W_OK) != 0)
    refuse(flag, path, fmt::format("cannot be written to: {}", std::strerror(errno)));
}

}  // namespace

void require_folder(const fs::path& folder, std::string_view flag) {
  fs::path existing = folder;
  while (!existing.empty() && !fs::exists(existing)) existing = existing.parent_path();
  if (existing.empty()) existing = ".";
  if (!fs::is_directory(existing)) refuse(flag, existing, "is not a folder");
  require_writable(existing, flag);
}

void require_file(const fs::path& path, std::string_view flag) {
  if (fs::is_directory(path)) refuse(flag, path, "is a folder, not a file");
  fs::exists(path) ? require_writable(path, flag) : require_folder(path.parent_path(), flag);
}

void require_file_in_folder(const fs::path& path, std::string_view flag) {
  if (path.has_parent_path() && !fs::is_directory(path.parent_path()))
    refuse(flag, path.parent_path(), "is not a folder");
  require_file(path, flag);
}

void require_distinct(const fs::path& output, const fs::path& input) {
  std::error_code absent;
  if (fs::is_regular_file(output, absent) && fs::equivalent(output, input, absent)) {
    throw InvalidInput(
        fmt::format("{}: it is also an input; write to another file, or copy it", output.string()));
  }
}

}  // namespace coopref::cli
