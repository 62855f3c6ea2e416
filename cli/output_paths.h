// These refuse a place for output before the work, rather than when there is something to save.
#pragma once

#include <filesystem>
#include <string_view>

namespace coopref::cli {

/// It is a folder that can be written to, or can be made one.
void require_folder(const std::filesystem::path& folder, std::string_view flag);

/// It can be written, once its folder has been made.
void require_file(const std::filesystem::path& path, std::string_view flag);

/// It can be written, and its folder is there.
void require_file_in_folder(const std::filesystem::path& path, std::string_view flag);

/// Writing the one does not replace the other.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace coopref::cli
