// A module with all that the host gives it, ready to run.
#pragma once

#include "emulator/spirv/host_values.h"
#include "emulator/spirv/program.h"

namespace coopref::spirv {

/// The bytes of a buffer or of the push constants, with the places that hold addresses.
struct HostData {
  std::optional<Bytes> patched;  // where values were written over the bytes given
  std::vector<AddressSlot> addresses;
};

/// It refers to its three arguments.
struct Executable {
  /// Throws InvalidInput or Unsupported. Nothing has run yet.
  Executable(const Module& source, const Profile& target, const Dispatch& settings);
  Executable(const Executable&) = delete;

  const Bytes& bytes_of(std::size_t buffer) const {
    return buffers[buffer].patched ? *buffers[buffer].patched : dispatch.buffers[buffer].bytes;
  }
  /// The index of the host's buffer for a resource, if it has one.
  std::optional<std::size_t> buffer_for(const Resource& resource) const;

  const Module& module;
  const Profile& profile;
  const Dispatch& dispatch;
  Program program;
  std::vector<HostData> buffers;
  HostData push;
};

DispatchResult run(const Executable& executable);

}  // namespace coopref::spirv
