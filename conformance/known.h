// Findings that a user has seen, and does not want to fail a run.
#pragma once

#include "conformance/case_file.h"

namespace coopref {

struct KnownFinding {
  std::string name;  // of its file
  RecordedResult result;
  std::size_t length;  // in statements
  /// Whether one statement of its case has the whole signature.
  bool in_one_statement = false;

  /// Whether it was found on this kind of device. `profile` may be empty.
  bool concerns(const DeviceInfo& device, const std::string& profile) const;
  /// Whether a failure is of its kind, and has all its features.
  bool covers(Verdict verdict, const Features& signature) const;
  /// Whether a case that has not run has all its features, and has them in one statement if this
  /// finding does.
  bool threatens(const std::vector<Features>& statements) const;
};

/// Reads files, and folders of them. It passes over those under unreduced/.
std::vector<KnownFinding> load_known(const std::vector<std::string>& paths);

/// A sentence for each feature of the signature that no case can have, with the nearest that one
/// can.
std::vector<std::string> misspelt_features(const KnownFinding& known);

/// A failing case's features, and the phase if it died.
Features signature_of(const Case& test, const Judgement& judgement, const Capabilities& listed);

}  // namespace coopref
