// A PTX kernel that coopref launches itself, with no driver between.
#pragma once

#include "coopref/shader.h"
#include "emulator/ptx/kernel.h"

namespace coopref::ptx {

class LoadedKernel {
 public:
  using Addresses = std::map<std::string, std::uint64_t>;

  /// Of the settings it takes the entry point, and those about checks and threads. It
  /// makes the module's variables, but for those that the caller has at the `given` addresses.
  /// `fuses` is as in KernelOptions.
  LoadedKernel(const Module& module, Profile profile, const Dispatch& settings,
               const Addresses& given = {}, bool fuses = true);
  LoadedKernel(const LoadedKernel&) = delete;

  const Entry& entry() const { return kernel_.entry(); }

  /// The result has no buffers. Without `keep_going`, the first breach is thrown.
  DispatchResult launch(KernelLaunch launch);

 private:
  std::vector<std::uint64_t> make_variables(const Module& module, const Addresses& given);
  void allow(const std::string& text);

  Profile profile_;
  std::map<std::uint64_t, Memory> variables_;
  Kernel kernel_;
  simt::Request request_;
};

}  // namespace coopref::ptx
