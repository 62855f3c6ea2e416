// Runs a dispatch on the machine, and tells what came of it.
#include "drivers/vulkan/capture.h"
#include "drivers/vulkan/device.h"
#include "drivers/vulkan/transfers.h"

namespace coopref::icd {
namespace {

using drivers::HostRule;
using drivers::Severity;
using Groups = std::array<std::uint32_t, 3>;

/// Adds what the machine cannot know to its messages.
void annotate(simt::Findings& findings, const DispatchMemory& memory,
              const std::vector<std::string>& labels) {
  for (simt::Report& report : findings.reports) {
    const auto unwritten =
        report.rule == Rule::uninitialized ? memory.describe_unwritten_read() : std::nullopt;
    if (unwritten) report.message += "; " + *unwritten;
    if (!labels.empty()) report.message += fmt::format("; under the label {:?}", labels.back());
  }
}

simt::Findings run_watched(Queue& queue, const CommandBuffer::Bound& bound, const Groups& groups,
                           drivers::WatchedDispatch& watch) {
  const Pipeline& pipeline = *bound.pipeline;
  if (pipeline.not_lowered) std::rethrow_exception(pipeline.not_lowered);
  if (static_cast<double>(groups[0]) * groups[1] * groups[2] >= 0x1p32)
    throw Unsupported("a dispatch has 2^32 or more workgroups");
  for (const auto& [feature, message] : pipeline.missing_features)
    watch.report(Severity::breach, name_of(HostRule::feature_not_enabled), feature, message);

  DispatchMemory memory(queue.device, bound);
  simt::Request request{.groups = groups};
  memory.lend_to(request);
  watch.prepare(request);
  if (watch.capture) capture_dispatch(*watch.capture, pipeline, memory, request);
  simt::Findings findings = simt::dispatch(pipeline.lowered->code, request);

  annotate(findings, memory, bound.labels);
  memory.define_written();
  for (const auto& [earlier, message] :
       queue.device.hazards.add(queue.index, memory.accesses(watch.kernel_name, watch.number)))
    watch.report(Severity::breach, name_of(HostRule::missing_barrier), earlier, message);
  return findings;
}

void run_dispatch(Queue& queue, const CommandBuffer::Bound& bound, const Groups& groups) {
  if (std::ranges::count(groups, 0) > 0) return;
  if (!bound.pipeline) throw Failure(VK_ERROR_DEVICE_LOST, "a dispatch has no pipeline");
  drivers::WatchedDispatch watch(bound.pipeline->kernel);
  simt::Findings findings;
  try {
    findings = run_watched(queue, bound, groups, watch);
  } catch (const Unsupported& lack) {
    drivers::Session::get().unsupported(lack.what(), watch.kernel_name);
    throw Reported{VK_ERROR_DEVICE_LOST};
  } catch (const BrokenRule& breach) {
    findings.fatal = breach;
  } catch (const InvalidInput& unbound) {
    findings.fatal.emplace(Rule::out_of_bounds,
                           fmt::format("{}: {}", Rule::out_of_bounds, unbound.what()));
  }
  if (!watch.finish(findings)) throw Reported{VK_ERROR_DEVICE_LOST};
}

Groups read_groups(Queue& queue, const BufferRange& range) {
  constexpr std::string_view command = "vkCmdDispatchIndirect", role = "the numbers of workgroups";
  const Memory memory = range.memory(role, Memory::Writable::no);
  if (!memory.is_defined(0, memory.size())) {
    drivers::Session::get().report({Severity::breach, std::string(name_of(Rule::uninitialized)),
                                    std::string(command), "", "nothing wrote " + memory.name()});
  }
  queue.note({access_to(range, CommandAccess::Kind::indirect_read, std::string(command), role)});
  Groups groups{};
  std::memcpy(groups.data(), memory.data(), memory.size());
  return groups;
}

}  // namespace

void vkCmdDispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  commands->record(
      [=, bound = commands->bound](Queue& queue) { run_dispatch(queue, bound, {x, y, z}); });
}

void vkCmdDispatchBase(VkCommandBuffer commands, std::uint32_t first_x, std::uint32_t first_y,
                       std::uint32_t first_z, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  if ((first_x | first_y | first_z) != 0) throw Unsupported("the first workgroup must be 0");
  vkCmdDispatch(commands, x, y, z);
}

void vkCmdDispatchIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
  commands->record([range = buffer->range(offset, sizeof(Groups)), bound = commands->bound](
                       Queue& queue) { run_dispatch(queue, bound, read_groups(queue, range)); });
}

}  // namespace coopref::icd
