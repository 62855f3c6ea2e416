// What the commands that move bytes have in common.
#pragma once

#include "drivers/vulkan/queue.h"

namespace coopref::icd {

/// An access to all of a range by a command that runs no shader.
CommandAccess access_to(const BufferRange& range, CommandAccess::Kind kind, std::string command,
                        std::string_view role);

/// Writes as many of the bytes as the range holds, in the name of a transfer command.
void transfer_bytes(Queue& queue, const std::string& command, const BufferRange& to,
                    std::span<const std::uint8_t> bytes);

}  // namespace coopref::icd
