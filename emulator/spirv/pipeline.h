// A module that is specialized, checked against a profile, and lowered for the machine.
#pragma once

#include <map>

#include "coopref/shader.h"
#include "emulator/simt/code.h"
#include "emulator/spirv/data_type.h"

namespace coopref::spirv {

/// Memory that a variable of the module names.
struct Resource {
  enum class Kind : std::uint8_t { binding, push, shared };

  Kind kind;
  std::string name;
  const DataType* type;
  std::uint32_t set = 0, binding = 0;
  bool uniform = false;  // a uniform buffer, not a storage buffer
  bool zeroed = false;   // shared memory with an initializer
  bool written = false;  // by some instruction, or perhaps so
};

/// What a host needs to know of a lowered module.
struct Summary {
  struct Specialized {
    Bits bits;
    std::uint32_t size;
  };

  std::string entry_point;
  std::vector<Resource> resources;                   // by the number in a simt::Address
  bool writes_by_address = false;                    // so any buffer with an address may be written
  std::map<std::uint32_t, Specialized> specialized;  // the constants that were given, by SpecId
  // Both leave out the code that constants rule out.
  std::vector<MatrixType> matrices;
  std::vector<MulAddRequest> products;
  std::vector<std::string> warnings;

  std::deque<DataType> types;  // which the resources point to

  std::uint64_t shared_size() const;
};

/// It never changes, so threads may dispatch it at once. It refers to its module and its profile.
struct Pipeline {
  /// Of the settings it takes the constants, the entry point, the sizes of subgroups and
  /// workgroups, `checks`, `robust` and `find_non_finite`. Throws InvalidInput or Unsupported.
  Pipeline(const Module& source, const Profile& target, const Dispatch& settings);

  const Module& module;
  const Profile& profile;
  Summary summary;
  simt::Code code;
};

}  // namespace coopref::spirv
