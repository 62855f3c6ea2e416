// A dispatch as a folder: the files that it read, and the arguments with which `exec` repeats it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace coopref::drivers {

class Capture {
 public:
  /// Copies the bytes. The result stands for the file's path in `arguments`.
  std::string add_file(const std::string& name, std::span<const std::uint8_t> bytes);
  /// Makes a new folder in `parent`, whose name starts with `stem`.
  std::filesystem::path save(const std::filesystem::path& parent, const std::string& stem,
                             const std::string& profile) const;

  std::vector<std::string> arguments;  // of `coopref exec`, but for --profile

 private:
  std::map<std::string, std::string> files_;
};

struct SavedCapture {
  /// Throws InvalidInput.
  explicit SavedCapture(const std::filesystem::path& folder);

  static bool is_in(const std::filesystem::path& folder);

  std::string profile;
  std::vector<std::string> arguments;
};

}  // namespace coopref::drivers
