#include "cli/exec_device.h"

#include <algorithm>
#include <cmath>

namespace coopref::cli {

Outcome run_on_device(Device& device, const spirv::Executable& executable) {
  const spirv::Program& program = executable.program;
  Kernel kernel{.spirv = executable.module.words(),
                .entry_point = program.entry_point,
                .push_constants = *executable.push.patched,
                .workgroups = executable.dispatch.groups};
  const std::uint32_t subgroup_size = program.launch.subgroup_size;
  if (std::ranges::count(device.info().capabilities.subgroup_sizes, subgroup_size) == 0) {
    throw Unsupported(fmt::format("the device has no subgroups of {}", subgroup_size));
  }
  if (program.local_size[0] % subgroup_size == 0) kernel.subgroup_size = subgroup_size;
  for (const auto& [id, constant] : program.specialized) {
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

  // Vulkan wants all that the shader might use, although the emulator has shown that it does not.
  constexpr std::size_t stand_in_size = 256;
  kernel.own_buffers = {Bytes(stand_in_size)};
  std::size_t push_size = 0;
  for (const spirv::Resource& resource : program.resources) {
    if (resource.kind == spirv::Resource::Kind::push) push_size = resource.type->size;
    const auto is_same = [&](const Kernel::Binding& at) {
      return at.set == resource.set && at.binding == resource.binding;
    };
    if (resource.kind != spirv::Resource::Kind::binding ||
        std::ranges::any_of(kernel.bindings, is_same))
      continue;
    const auto buffer =
        static_cast<std::uint32_t>(executable.buffer_for(resource).value_or(inputs.size()));
    kernel.bindings.push_back({resource.set, resource.binding, buffer, resource.uniform});
  }
  kernel.push_constants.resize((push_size + 3) / 4 * 4);
  return device.execute(kernel, inputs);
}

std::vector<Difference> compare(const spirv::Executable& executable, const ExecBuffers& buffers,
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
          std::ranges::any_of(executable.buffers[i].addresses, covers))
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
