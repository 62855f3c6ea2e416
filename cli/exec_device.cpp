#include "cli/exec_device.h"

#include <algorithm>
#include <cmath>

#include "emulator/matrix/typing.h"

namespace coopref::cli {
namespace {

/// The executor went by a profile, which need not be the device's, and may have allowed breaches.
void require_listed(const spirv::Pipeline& pipeline, const Capabilities& listed) {
  const simt::Program& program = pipeline.code.program;
  const auto require = [](const std::optional<Breach>& breach) {
    if (breach) throw Unsupported("on the device, " + breach->detail);
  };
  Scope widest = Scope::subgroup;
  for (const MatrixType& type : pipeline.summary.matrices) {
    require(check_listed(listed, program.launch, type));
    widest = std::max(widest, type.scope);
    if (program.local_size[0] % program.launch.subgroup_size != 0)
      throw Unsupported("on the device, matrices need whole subgroups along X");
  }
  for (const MulAddRequest& product : pipeline.summary.products)
    require(check_listed(listed, program.launch, product));
  // The runner holds the local size against the limits for this very subgroup size.
  Capabilities any_size = listed;
  any_size.max_workgroup_size = program.launch.workgroup_size();
  require(check_launch(any_size, program.launch, widest, pipeline.summary.shared_size()));
}

/// Vulkan wants all that the shader might use, although the emulator has shown that it does not.
void bind_resources(Kernel& kernel, const spirv::Executable& executable) {
  constexpr std::size_t stand_in_size = 256;
  kernel.own_buffers = {Bytes(stand_in_size)};
  std::size_t push_size = 0;
  for (const spirv::Resource& resource : executable.pipeline.summary.resources) {
    if (resource.kind == spirv::Resource::Kind::push)
      push_size = std::max(push_size, resource.type->size);
    if (resource.kind != spirv::Resource::Kind::binding) continue;
    const auto same = std::ranges::find_if(kernel.bindings, [&](const Kernel::Binding& at) {
      return at.set == resource.set && at.binding == resource.binding;
    });
    if (same == kernel.bindings.end()) {
      const auto buffer = static_cast<std::uint32_t>(
          executable.buffer_for(resource).value_or(executable.buffers.size()));
      kernel.bindings.push_back({resource.set, resource.binding, buffer, resource.uniform});
    } else if (same->uniform !=
               resource.uniform) {  // VUID-VkComputePipelineCreateInfo-layout-07990
      throw Unsupported(resource.name + " is both a uniform and a storage buffer");
    }
  }
  kernel.push_constants.resize((push_size + 3) / 4 * 4);
}

}  // namespace

Outcome run_on_device(Device& device, const spirv::Executable& executable) {
  const spirv::Pipeline& pipeline = executable.pipeline;
  const simt::Program& program = pipeline.code.program;
  require_listed(pipeline, device.info().capabilities);
  Kernel kernel{.spirv = pipeline.module.words(),
                .entry_point = pipeline.summary.entry_point,
                .push_constants = *executable.push.patched,
                .workgroups = executable.dispatch.groups,
                .local_size = program.local_size,
                .subgroup_size = program.launch.subgroup_size};
  bind_resources(kernel, executable);
  for (const auto& [id, constant] : pipeline.summary.specialized) {
    write_bits(kernel.specialization.emplace_back(id, Bytes(constant.size)).value.data(),
               constant.size, constant.bits);
  }

  Buffers inputs;
  const auto add_addresses = [&](std::uint32_t holder, const spirv::HostData& data) {
    for (const auto& [offset, target, byte] : data.addresses) {
      kernel.addresses.push_back({holder, static_cast<std::uint32_t>(target), offset, byte});
    }
  };
  add_addresses(Kernel::Address::push, executable.push);
  for (std::uint32_t i = 0; i < executable.buffers.size(); ++i) {
    if (inputs.emplace_back(executable.bytes_of(i)).empty())
      throw InvalidInput("a device takes no empty buffer");
    add_addresses(i, executable.buffers[i]);
  }
  return device.execute(kernel, inputs);
}

std::vector<Difference> compare(const spirv::Executable* executable, const ExecBuffers& buffers,
                                const Buffers& expected, const Buffers& got) {
  std::vector<Difference> differences;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Type type = buffers.type(i);
    const std::uint32_t size = size_of(type);
    Difference difference{.buffer = i, .total = expected[i].size() / size};
    for (std::size_t at = 0; at < difference.total; ++at) {
      const Bits x = read_bits(&expected[i][at * size], size),
                 y = read_bits(&got[i][at * size], size);
      if (x == y) continue;
      const double a = to_double(type, x), b = to_double(type, y);
      const auto covers = [&](const spirv::AddressSlot& slot) {
        return at * size - slot.offset < sizeof(Bits);
      };
      if ((std::isnan(a) && std::isnan(b)) ||
          (executable && std::ranges::any_of(executable->buffers[i].addresses, covers)))
        continue;
      if (difference.count++ == 0)
        std::tie(difference.first, difference.expected, difference.got) = std::tuple(at, x, y);
      difference.largest =
          std::isnan(a - b) ? HUGE_VAL : std::max(difference.largest, std::abs(a - b));
    }
    if (difference.count > 0) differences.push_back(difference);
  }
  return differences;
}

}  // namespace coopref::cli
