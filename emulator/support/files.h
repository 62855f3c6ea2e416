#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace coopref {

/// The file's bytes. Throws InvalidInput with the path and the cause.
std::string read_file(const std::filesystem::path& path);

/// A text file, without the byte-order mark that some editors add. It refuses UTF-16.
std::string read_text(const std::filesystem::path& path);

/// Replaces the file whole, or leaves it as it was.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace coopref
