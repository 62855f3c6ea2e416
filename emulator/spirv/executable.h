// A pipeline with all that the host gives it, ready to run.
#pragma once

#include "emulator/spirv/host_values.h"
#include "emulator/spirv/pipeline.h"

namespace coopref::spirv {

/// The bytes of a buffer or of the push constants, with the places that hold addresses.
struct HostData {
  std::optional<Bytes> patched;  // where values were written over the bytes given
  std::vector<AddressSlot> addresses;
};

/// It refers to its two arguments.
struct Executable {
  /// Throws InvalidInput or Unsupported. Nothing has run yet. If the buffers' bytes lie elsewhere,
  /// `in_place` has them.
  Executable(const Pipeline& lowered, const Dispatch& settings,
             std::span<const std::span<std::uint8_t>> in_place = {});
  Executable(const Executable&) = delete;

  const Bytes& bytes_of(std::size_t buffer) const {
    return buffers[buffer].patched ? *buffers[buffer].patched : dispatch.buffers[buffer].bytes;
  }
  /// The index of the host's buffer for a resource, if it has one.
  std::optional<std::size_t> buffer_for(const Resource& resource) const;
  std::string name_of_buffer(std::size_t buffer) const;
  bool may_write(std::size_t buffer) const;

  const Pipeline& pipeline;
  const Dispatch& dispatch;
  std::vector<HostData> buffers;
  HostData push;
  std::vector<std::string> warnings;
};

/// Runs on the caller's bytes, one span for each of the dispatch's buffers. The addresses among a
/// buffer's values are written there first. Spans may overlap, unless a buffer is undefined. The
/// result has no buffers.
DispatchResult run(const Executable& executable, std::span<const std::span<std::uint8_t>> bytes);
/// Runs on copies of the dispatch's buffers.
DispatchResult run(const Executable& executable);

}  // namespace coopref::spirv
