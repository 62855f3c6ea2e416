#include "emulator/simt/constant_reads.h"

namespace coopref::simt {
namespace {

/// The first of the bytes that one memory's log has as written. The two memories may be aliases.
std::optional<std::uint64_t> first_written(const ConstantRead& read, const Memory& logged) {
  for (std::uint32_t line = 0; line < read.count; ++line) {
    const std::uint64_t offset = read.offset + line * read.pitch;
    if (!read.memory->contains(offset, read.size)) continue;
    const std::uint64_t start = read.memory->location(offset), base = logged.location(0);
    if (start + read.size <= base) continue;
    const Extent within{std::max(start, base) - base, start + read.size - base};
    for (const Touch touch : {Touch::write, Touch::atomic}) {
      const Extents common = intersection(logged.touched->by(touch), {within});
      if (!common.empty()) return offset + (base + common.front().start - start);
    }
  }
  return std::nullopt;
}

}  // namespace

WriteLog::WriteLog(const Request& request) : request_(request) {
  for (Memory* memory : request.memories) {
    if (!memory || !memory->writable() || memory->touched) continue;
    auto& [owner, log] = own_.emplace_back();
    owner = memory;
    memory->touched = &log;
  }
}

WriteLog::~WriteLog() {
  for (const auto& [memory, log] : own_) memory->touched = nullptr;
}

void WriteLog::check(const Code& code, Findings& findings) const {
  constexpr Rule rule = Rule::modified_matrix;
  if (request_.allowed.contains(rule)) return;
  std::set<Site> reported;
  for (const ConstantRead& read : findings.constant_reads) {
    if (request_.allowed_at.contains({rule, read.site})) continue;
    for (const Memory* memory : request_.memories) {
      const auto byte = memory && memory->touched ? first_written(read, *memory) : std::nullopt;
      if (!byte || !reported.insert(read.site).second) continue;
      const std::string message =
          fmt::format("{}: {}: reads byte {} of {} as a constant, but the dispatch writes it", rule,
                      code.program.describe(read.site), *byte, read.memory->name());
      if (!request_.keep_going) throw BrokenRule(rule, message);
      findings.reports.push_back({rule, read.site, 0, message});
    }
  }
}

}  // namespace coopref::simt
