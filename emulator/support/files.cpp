#include "emulator/support/files.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "coopref/error.h"

namespace coopref {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InvalidInput(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  if (std::filesystem::is_directory(path)) {
    throw InvalidInput(fmt::format("{}: is a folder, not a file", path.string()));
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string read_text(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InvalidInput(fmt::format("{}: it is in UTF-16; save it as UTF-8", path.string()));
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  if (std::filesystem::is_directory(path)) {
    throw InvalidInput(fmt::format("{}: is a folder, not a file", path.string()));
  }
  // A rename would replace a device or a pipe, such as /dev/null, with a plain file.
  const bool in_place = std::filesystem::is_other(path);
  const std::string draft =
      in_place ? path.string() : fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  // A full disk is no fault of the user's input.
  if (!file && errno != ENOSPC && errno != EDQUOT)
    throw InvalidInput(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  file << bytes;
  file.close();
  if (!file) {
    const std::string cause = std::strerror(errno);
    if (!in_place) std::filesystem::remove(draft);
    throw Error(fmt::format("{}: {}", path.string(), cause));
  }
  if (!in_place) std::filesystem::rename(draft, path);
}

}  // namespace coopref
