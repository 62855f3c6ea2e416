// Hands an executable's buffers to the machine, and puts what it finds into words.
#include <algorithm>
#include <numeric>

#include "emulator/simt/dispatch.h"
#include "emulator/spirv/allowances.h"
#include "emulator/spirv/executable.h"

namespace coopref::spirv {
namespace {

/// The machine's numbers go first to the module's resources, and then to the host's buffers.
class BoundMemory {
 public:
  BoundMemory(const Executable& executable, std::span<const std::span<std::uint8_t>> bytes)
      : executable_(executable), resources_(executable.pipeline.summary.resources) {
    const bool checks = executable.pipeline.code.program.checks;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const bool undefined = checks && executable.dispatch.buffers[i].undefined;
      write_addresses(bytes[i], executable.buffers[i]);
      buffers_.push_back(Memory::in_place(executable.name_of_buffer(i), bytes[i],
                                          static_cast<Memory::Writable>(executable.may_write(i)),
                                          static_cast<Memory::Defined>(!undefined)));
    }
    join_overlaps(bytes);
    Bytes push = *executable.push.patched;
    write_addresses(push, executable.push);
    buffers_.emplace_back("the push constants", std::move(push), Memory::Writable::no);
  }

  std::vector<Memory*> by_number() {
    std::vector<Memory*> all;
    for (const Resource& resource : resources_) {
      const auto buffer = executable_.buffer_for(resource);
      const bool pushed = resource.kind == Resource::Kind::push && buffers_.back().size() != 0;
      all.push_back(buffer ? &buffers_[*buffer] : pushed ? &buffers_.back() : nullptr);
    }
    for (std::size_t i = 0; i + 1 < buffers_.size(); ++i) all.push_back(&buffers_[i]);
    return all;
  }

 private:
  void write_addresses(std::span<std::uint8_t> bytes, const HostData& data) const {
    for (const auto& [offset, buffer, byte] : data.addresses) {
      write_bits(&bytes[offset], sizeof(Bits),
                 simt::Address::of(resources_.size() + buffer) + byte);
    }
  }

  /// Buffers that overlap become parts of one allocation, so that their accesses can race.
  void join_overlaps(std::span<const std::span<std::uint8_t>> bytes) {
    std::vector<std::size_t> order(bytes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return bytes[i].data(); });
    for (auto first = order.begin(), last = first; first != order.end(); first = last) {
      std::uint8_t *const start = bytes[*first].data(), *end = start;
      bool written = false;
      for (; last != order.end() && (last == first || std::less()(bytes[*last].data(), end));
           ++last) {
        end = std::max(end, bytes[*last].data() + bytes[*last].size());
        written |= buffers_[*last].writable();
      }
      if (last - first == 1) continue;
      const Memory whole = Memory::in_place("", {start, end});
      for (const std::size_t i : std::span(first, last)) {
        buffers_[i] = whole.part(buffers_[i].name(), bytes[i].data() - start, bytes[i].size(),
                                 static_cast<Memory::Writable>(written));
      }
    }
  }

  const Executable& executable_;
  const std::vector<Resource>& resources_;
  std::deque<Memory> buffers_;  // and last, the push constants
};

}  // namespace

DispatchResult run(const Executable& executable, std::span<const std::span<std::uint8_t>> bytes) {
  const Dispatch& dispatch = executable.dispatch;
  const Module& module = executable.pipeline.module;
  DispatchResult result{.warnings = executable.warnings};
  Allowances allowances(module, dispatch.allowed, result.warnings);
  BoundMemory memory(executable, bytes);
  simt::Findings findings =
      simt::dispatch(executable.pipeline.code, {.groups = dispatch.groups,
                                                .memories = memory.by_number(),
                                                .allowed = std::move(allowances.everywhere),
                                                .allowed_at = std::move(allowances.at_sites),
                                                .keep_going = dispatch.keep_going,
                                                .max_steps = dispatch.max_steps,
                                                .threads = dispatch.threads});
  for (simt::Report& report : findings.reports) result.errors.push_back(std::move(report.message));
  if (findings.fatal) result.errors.emplace_back(findings.fatal->what());
  for (const auto& [site, caveat] : findings.caveats) {
    std::string note = fmt::format("{}: {}", module.describe(site), name_of(caveat));
    if (result.inexact.empty() || result.inexact.back() != note) {
      result.inexact.push_back(std::move(note));
    }
  }
  result.first_non_finite = findings.first_non_finite;
  return result;
}

DispatchResult run(const Executable& executable) {
  std::vector<Bytes> copies;
  for (std::size_t i = 0; i < executable.buffers.size(); ++i) {
    const Bytes& bytes = executable.bytes_of(i);
    copies.push_back(executable.dispatch.buffers[i].undefined ? Bytes(bytes.size()) : bytes);
  }
  DispatchResult result =
      run(executable, std::vector<std::span<std::uint8_t>>(copies.begin(), copies.end()));
  result.buffers = std::move(copies);
  return result;
}

}  // namespace coopref::spirv
