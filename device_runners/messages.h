// What a Device and its worker say to each other: CBOR, each message after its length.
#pragma once

#include <functional>
#include <optional>

#include "device_runners/runner.h"

namespace coopref {

/// A kernel to compile, or else buffers to run the last one on.
struct Request {
  std::optional<Kernel> kernel;
  Buffers buffers;
};

/// The answer to a request. A worker sends one unasked, with `info`, once its device is open.
struct Reply {
  enum class Status : std::uint8_t { done, unsupported, invalid, failed, machine_failed };

  Status status = Status::done;
  std::string message;
  std::optional<DeviceInfo> info;
  Buffers buffers;
  std::string site;             // of a CompilerFault
  double preparation_time = 0;  // as the runner tells it
};

/// A worker that crashes sends this in place of a reply, and then its backtrace as lines of text.
inline constexpr std::array<std::uint8_t, 8> last_words{};

Bytes encode(const Request& request);
Bytes encode(const Reply& reply);

/// Fills all of the span from the other side, or returns false.
using Receive = std::function<bool(std::span<std::uint8_t>)>;
std::optional<Request> receive_request(const Receive& receive);
/// Nothing if the worker is gone, or its last words follow.
std::optional<Reply> receive_reply(const Receive& receive);

}  // namespace coopref
