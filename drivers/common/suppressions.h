// The findings that a user has accepted, by --allow or in a file.
#pragma once

#include <vector>

#include "drivers/common/finding.h"
#include "drivers/common/settings.h"

namespace coopref::drivers {

class Suppressions {
 public:
  /// Throws InvalidInput, with the line at fault.
  explicit Suppressions(const Settings& settings);

  bool cover(const Finding& finding) const;
  /// Whether the rule is allowed at every place of the kernel.
  bool cover(std::string_view rule, const std::string& kernel) const;

  /// The line of a file that would cover this finding, and no finding at another place.
  static std::string line_for(const Finding& finding);

 private:
  struct Entry {
    std::string rule, kernel, place;
  };

  void add(Entry entry);

  std::vector<Entry> entries_;
};

/// Whether a shell's pattern, with * and ?, matches the whole text.
bool matches(const std::string& pattern, const std::string& text);

}  // namespace coopref::drivers
