#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace coopref {

inline constexpr std::uint64_t mebibyte = 1 << 20;

/// The file's bytes. Throws InvalidInput with the path and the cause.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_size = 16384 * mebibyte);

/// A file's bytes without the byte-order mark that some editors add. It refuses UTF-16.
std::string as_text(std::string bytes, const std::filesystem::path& path);
std::string read_text(const std::filesystem::path& path, std::uint64_t max_size = 16 * mebibyte);

/// Replaces the file whole, or leaves it as it was. It follows symbolic links.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace coopref
