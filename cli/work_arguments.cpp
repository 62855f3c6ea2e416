#include "cli/work_arguments.h"

#include <charconv>

#include <fmt/format.h>

#include "coopref/error.h"

namespace coopref::cli {

void WorkArguments::declare(Command& command) {
  command.option("--jobs", jobs, "Cases in flight at once");
  command.option("--shard", shard, "I/N: do the Ith of N parts. 0/N is the same as N/N");
}

std::uint32_t WorkArguments::checked_jobs() const {
  constexpr std::uint32_t most = 1024;
  if (jobs == 0 || jobs > most)
    throw InvalidInput(fmt::format("--jobs must be from 1 to {}", most));
  return jobs;
}

Shard WorkArguments::checked_shard() const {
  std::uint32_t number = 0, count = 0;
  const char* end = shard.data() + shard.size();
  const auto [slash, error] = std::from_chars(shard.data(), end, number);
  if (error != std::errc{} || *slash != '/' || std::from_chars(slash + 1, end, count).ptr != end ||
      count == 0 || number > count)
    throw InvalidInput(fmt::format("--shard: {:?} is not I/N with I at most N, as in 3/64", shard));
  return {(std::uint64_t{number} + count - 1) % count, count};
}

}  // namespace coopref::cli
