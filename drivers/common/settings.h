// What `coopref emulate` tells the drivers. It travels in the environment, and so reaches children.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace coopref::drivers {

struct Settings {
  std::string profile;
  std::vector<std::string> allowed;  // RULE or RULE@PLACE
  std::string suppressions;          // a file
  bool checks = true;
  bool strict = false;
  std::string capture;                // a folder
  std::vector<std::string> captured;  // patterns of kernels to capture even without a breach
  std::uint32_t threads = 0;          // 0 for all cores
  /// The file through which processes report to `coopref emulate`. Without one, each process
  /// prints its own findings and sets its own exit code.
  std::string journal;

  /// Throws InvalidInput, as when no profile is named.
  static Settings from_environment();
  /// Every variable. One whose setting has its default is empty.
  std::map<std::string, std::string> to_environment() const;
};

}  // namespace coopref::drivers
