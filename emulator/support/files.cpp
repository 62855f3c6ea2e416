#include "emulator/support/files.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include "coopref/error.h"

namespace coopref {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// A pipe or a device does not tell its size, and may never end.
constexpr std::uint64_t max_stream_size = 256 * mebibyte;

std::string about(const fs::path& path, std::string_view problem) {
  return fmt::format("{}: {}", path.string(), problem);
}

/// Where /dev/stdout leads. The file behind it may hold a log so far, or have no name.
bool is_descriptor(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path) && fs::equivalent(path.parent_path(), "/proc/self/fd", absent);
}

/// Writes and closes what has just been opened, or is null. Returns the cause of a failure, or 0.
int put(std::FILE* opened, std::string_view bytes, bool sync) {
  File file(opened, std::fclose);
  if (!file) return errno;
  const bool done =
      (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1) &&
      std::fflush(file.get()) == 0 && (!sync || fsync(fileno(file.get())) == 0 || errno == EINVAL);
  return done && std::fclose(file.release()) == 0 ? 0 : errno;
}

}  // namespace

void throw_file_error(const fs::path& path, int cause) {
  const std::string message = about(path, std::strerror(cause));
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) throw Error(message);
  throw InvalidInput(message);
}

std::string read_file(const fs::path& path, std::uint64_t max_size) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw InvalidInput(about(path, std::strerror(errno)));
  if (fs::is_directory(path)) throw InvalidInput(about(path, "is a folder, not a file"));
  const bool regular = fs::is_regular_file(path);
  const std::uint64_t limit = regular ? max_size : std::min(max_size, max_stream_size);
  const auto check = [&](std::uint64_t size) {
    if (size <= limit) return size;
    throw InvalidInput(about(path, fmt::format("it is larger than the limit of {} MiB{}",
                                               limit / mebibyte, regular ? "" : " for a stream")));
  };
  std::string bytes;
  if (regular) bytes.reserve(check(fs::file_size(path)));
  std::array<char, 1 << 16> chunk;
  while (!std::feof(file.get())) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get())) throw Error(about(path, std::strerror(errno)));
    check(bytes.size() + count);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

std::string as_text(std::string bytes, const fs::path& path) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    throw InvalidInput(about(path, "it is in UTF-16; save it as UTF-8"));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string read_text(const fs::path& path, std::uint64_t max_size) {
  return as_text(read_file(path, max_size), path);
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::is_directory(old)) throw InvalidInput(about(path, "is a folder, not a file"));
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw_file_error(path, errno);
  fs::path target = path;
  while (fs::is_symlink(target) && !is_descriptor(target))
    target = target.parent_path() / fs::read_symlink(target);

  int cause = 0;
  if (is_descriptor(target)) {
    std::fflush(stdout);
    cause = put(fdopen(dup(std::stoi(target.filename())), "wb"), bytes, false);
  } else if (fs::is_other(old)) {  // a rename would replace a device or a pipe
    cause = put(std::fopen(target.c_str(), "wbe"), bytes, false);
  } else {
    static std::atomic<unsigned> drafts = 0;
    const auto draft =
        target.parent_path() / fmt::format(".coopref-{}-{}.part", getpid(), drafts++);
    cause = put(std::fopen(draft.c_str(), "wbe"), bytes, true);
    if (fs::is_regular_file(old)) fs::permissions(draft, old.permissions(), error);
    if (cause == 0 && std::rename(draft.c_str(), target.c_str()) != 0) cause = errno;
    if (cause != 0) fs::remove(draft, error);
  }
  if (cause != 0) throw_file_error(path, cause);
}

}  // namespace coopref
