// What the parts of the suite share: the names of tests, and the list to which they add them.
#pragma once

#include <map>

#include "conformance/suite/builder.h"
#include "conformance/suite/suite.h"

namespace coopref::suite {

/// A listed type, and a launch that serves it.
struct Subject {
  MatrixType type;
  Launch launch;
  bool multiple = false;      // of a flexible shape; it gets each operation, but not each variant
  bool maintenance1 = false;  // its cases use that extension, and its operations end in _ext
};

/// A name as part of a test's, where GoogleTest would take a hyphen for an exclusion.
std::string word(std::string_view name);
std::string scope_name(Scope scope, const Launch& launch);
std::string type_name(const MatrixType& type);

class Catalogue {
 public:
  using Write = std::function<void(Builder&)>;

  Catalogue(const Capabilities& capabilities, std::uint32_t wanted)
      : listed(capabilities), version(wanted) {}

  const Capabilities& listed;
  const std::uint32_t version;
  std::map<std::string, SuiteTest> tests;

  bool offers(Feature feature) const { return listed.features.contains(feature); }
  bool offers(Feature feature, bool maintenance1) const {
    return offers(maintenance1 ? in_maintenance1(feature) : feature);
  }
  bool lists(const MatrixType& type, const Launch& launch) const {
    return listed.lists(type, launch);
  }

  /// A name that is there already stands for the same case, and is passed over.
  void add(const std::string& name, const Launch& launch, Write write);
  void add(std::string_view operation, const Subject& subject, std::string_view variant,
           Write write);
};

void add_moves(Catalogue& catalogue, const Subject& subject);
void add_control(Catalogue& catalogue, const Subject& subject);
void add_element_wise(Catalogue& catalogue, const Subject& subject);
void add_tensor_sweep(Catalogue& catalogue, const Subject& subject);
void add_tensor_pairs(Catalogue& catalogue, const Subject& subject);
/// `form` has the shape to test, which may be a multiple of a listed one.
void add_products(Catalogue& catalogue, const Form& form, const Launch& launch, bool multiple);

}  // namespace coopref::suite
