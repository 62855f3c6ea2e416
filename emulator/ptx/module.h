// A PTX module: what a host needs to know of it. kernel.h compiles and runs its kernels.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/numeric/format.h"

namespace coopref::ptx {

namespace syntax {
struct Unit;
}

/// Along x, y and z.
using Extents = std::array<std::uint32_t, 3>;

/// As in `.target sm_90a`.
struct Target {
  std::uint32_t architecture = 0;  // 90
  bool specific = false;           // the "a": it runs on that architecture alone
};

struct Parameter {
  std::string name;
  std::uint32_t offset, size, alignment;  // in bytes, within the kernel's parameters
};

/// The interface of a kernel.
struct Entry {
  std::string name;
  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;              // for each thread
  std::optional<Extents> required_block;      // .reqntid
  std::optional<std::uint32_t> most_threads;  // .maxntid
  std::optional<Extents> required_cluster;    // .reqnctapercluster
  bool needs_cluster = false;                 // .explicitcluster
  /// What each thread starts with for setmaxnreg, or 0 if the directives leave that open.
  std::uint32_t registers = 0;
};

/// A variable of the module in global or constant memory. The host gives each an allocation.
struct Global {
  std::string name;
  std::uint64_t size;
  std::uint32_t alignment;
  bool constant;
};

/// It never changes, and copies share it.
class Module {
 public:
  /// `name` stands for the text in messages. Throws InvalidInput, with the line, if it is
  /// malformed. An instruction that coopref lacks is no error until its kernel is compiled.
  explicit Module(std::string text, std::string name = "ptx");

  const Target& target() const;
  const std::vector<Entry>& entries() const;
  /// Throws InvalidInput, which lists the others, if there is none of this name.
  const Entry& entry(std::string_view name) const;

  const std::vector<Global>& globals() const;
  /// Writes the first value of `globals()[index]` to its bytes. It may hold the addresses of other
  /// globals, which are given in the same order.
  void initialize(std::size_t index, std::span<const std::uint64_t> addresses,
                  std::span<std::uint8_t> bytes) const;

  const syntax::Unit& unit() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace coopref::ptx
