#include "device_runners/user_shader.h"

#include <algorithm>
#include <cstring>

#include "device_runners/vulkan/float_controls.h"
#include "emulator/matrix/typing.h"
#include "emulator/support/child_process.h"

namespace coopref {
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

std::unique_ptr<spirv::Module> load_module_apart(const std::filesystem::path& path,
                                                 const std::vector<std::string>& defines,
                                                 const std::vector<std::string>& include_folders,
                                                 spirv::Module::Validation validation) {
  const std::string bytes = in_child_process(path.string() + ": glslang or the assembler", [&] {
    const std::vector<std::uint32_t> words = load_shader(path, defines, include_folders);
    return std::string(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes());
  });
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  in_child_process(path.string() + ": the validator of SPIRV-Tools", [&] {
    const spirv::Module checked(words, validation);
    return std::string();
  });
  return std::make_unique<spirv::Module>(std::move(words), spirv::Module::Validation::done);
}

std::string spv_file_apart(const std::string& glsl) {
  // Children then inherit glslang's tables of built-ins, which take most of its time.
  [[maybe_unused]] static const auto first = vulkan::spv_file_of("#version 460\nvoid main() {}");
  return in_child_process("the case's shader: glslang", [&] { return vulkan::spv_file_of(glsl); });
}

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

std::string describe_death(const Outcome& outcome) {
  return fmt::format("{} in the {} phase: {}\n{}",
                     outcome.status == Outcome::Status::crash ? "crash" : "timeout", outcome.phase,
                     outcome.message, backtrace_lines(outcome.backtrace));
}

}  // namespace coopref
