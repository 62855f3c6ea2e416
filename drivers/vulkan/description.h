// What the device tells a program about itself. device.json has what all devices share, and the
// profile has the rest.
#pragma once

#include <map>
#include <set>

#include "drivers/vulkan/registry.h"
#include "emulator/profiles/profile.h"

namespace coopref::icd {

/// Of features and extensions.
using Names = std::set<std::string, std::less<>>;

class Description {
 public:
  /// Throws InvalidInput for a name that the driver does not know.
  explicit Description(const Profile& of);

  /// Both fill in a chain, and leave alone the structures that they do not know.
  void fill_features(void* first, const Names& names) const;
  void fill_properties(void* first) const;
  /// The features that a chain sets. Throws Failure for one that is not offered.
  Names read_features(const void* first) const;

  const Profile& profile;
  Names offered;
  std::vector<Form> fixed_forms, flexible_forms;  // in the order in which they are listed

 private:
  bool has_structure(const Member& member) const {
    return member.extension.empty() || offered.contains(member.extension);
  }
  void offer(const JsonReader& place, const std::string& name);
  void set(const std::string& name, const JsonReader& value);
  void offer_matrices();

  std::map<std::string, Bytes, std::less<>> properties_;  // the others are zero
};

}  // namespace coopref::icd
