#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace coopref {

inline constexpr std::uint64_t mebibyte = 1 << 20;

/// Throws InvalidInput for the errno `cause`, or Error if the disk is full or failing.
[[noreturn]] void throw_file_error(const std::filesystem::path& path, int cause);

/// The file's bytes. Throws InvalidInput with the path and the cause.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_size = 16384 * mebibyte);

/// A file's bytes without the byte-order mark that some editors add. It refuses UTF-16.
std::string as_text(std::string bytes, const std::filesystem::path& path);
std::string read_text(const std::filesystem::path& path, std::uint64_t max_size = 16 * mebibyte);

/// Editors and file managers leave such entries in a folder, as in `.vscode` and `._NAME`.
inline bool is_hidden(const std::filesystem::path& entry) {
  return entry.filename().native().starts_with('.');
}

/// Replaces the file whole, or leaves it as it was. It follows symbolic links, and refuses a file
/// that is write-protected.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace coopref
