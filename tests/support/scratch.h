#pragma once

#include <filesystem>

#include <unistd.h>

namespace coopref {

/// A folder that lasts as long as this object. A process has one at a time.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directories(path_); }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("coopref-test-" + std::to_string(getpid()));
};

}  // namespace coopref
