// Runs all workgroups of a program, on the caller's memory.
#pragma once

#include <set>

#include "emulator/memory/memory.h"
#include "emulator/simt/code.h"

namespace coopref::simt {

struct Request {
  std::array<std::uint32_t, 3> groups;
  /// By the number in an Address; shared and unbound ones are null. Buffers of `addresses` that
  /// may be written must stand here too.
  std::vector<Memory*> memories;
  const AddressSpace* addresses = nullptr;
  Extension* extension = nullptr;

  std::set<Rule> allowed;
  std::set<std::pair<Rule, Site>> allowed_at;
  std::set<Rule> warnings;    // reported, but never thrown
  bool keep_going = false;    // breaches are reported, not thrown
  std::uint64_t max_steps;    // for each workgroup
  std::uint32_t threads = 0;  // 0 for all cores
};

/// The first breach of one rule at one site.
struct Report {
  Rule rule;
  Site site;
  std::uint32_t workgroup;
  std::string message;
};

/// Lines of a buffer that may be written, which a step has read as constants.
struct ConstantRead {
  Site site;
  std::uint64_t location;  // of the first byte
  std::uint64_t offset, size, pitch;
  std::uint32_t count;
  const Memory* memory;

  auto operator<=>(const ConstantRead&) const = default;
};

struct Findings {
  std::vector<Report> reports;      // in the order in which they arose
  std::optional<BrokenRule> fatal;  // the breach that ended the run
  std::set<std::pair<Site, Inexactness>> caveats;
  std::optional<std::string> first_non_finite;
  std::set<ConstantRead> constant_reads;
};

/// Bits and findings are those of running the workgroups in order, on any number of threads.
Findings dispatch(const Code& code, const Request& request);

}  // namespace coopref::simt
