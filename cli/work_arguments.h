#pragma once

#include "cli/command.h"
#include "conformance/jobs.h"

namespace coopref::cli {

/// The flags that share out the work of `fuzz` and `suite`.
struct WorkArguments {
  std::uint32_t jobs = std::max(std::thread::hardware_concurrency(), 1U);
  std::string shard = "1/1";

  void declare(Command& command);
  std::uint32_t checked_jobs() const;
  Shard checked_shard() const;
};

}  // namespace coopref::cli
