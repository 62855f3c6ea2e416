#include "emulator/spirv/executable.h"

#include <algorithm>
#include <set>

#include "emulator/spirv/glsl.h"
#include "emulator/support/files.h"

namespace coopref::spirv {
namespace {

bool is_bound_to(const ShaderBuffer& buffer, const Resource& resource) {
  return resource.kind == Resource::Kind::binding &&
         std::ranges::any_of(buffer.bindings, [&](const ShaderBinding& at) {
           return at.set == resource.set && at.binding == resource.binding;
         });
}

void check_dispatch(const Dispatch& dispatch) {
  const auto [x, y, z] = dispatch.groups;
  if (static_cast<double>(x) * y * z >= 0x1p32)
    throw InvalidInput("there are 2^32 or more workgroups");
  std::set<std::pair<std::uint32_t, std::uint32_t>> bound;
  std::set<std::string> named;
  for (const ShaderBuffer& buffer : dispatch.buffers) {
    if (!buffer.name.empty() && !named.insert(buffer.name).second) {
      throw InvalidInput(fmt::format("two buffers are named {:?}", buffer.name));
    }
    if (buffer.undefined && !buffer.values.empty())
      throw InvalidInput("an undefined buffer cannot hold values");
    for (const auto& [set, binding] : buffer.bindings) {
      if (!bound.emplace(set, binding).second) {
        throw InvalidInput(fmt::format("binding {}.{} is given twice", set, binding));
      }
    }
  }
}

}  // namespace

Executable::Executable(const Pipeline& lowered, const Dispatch& settings)
    : pipeline(lowered), dispatch(settings), warnings(lowered.summary.warnings) {
  check_dispatch(dispatch);
  const auto& resources = pipeline.summary.resources;
  if (resources.size() + dispatch.buffers.size() >= (1U << (64 - simt::Address::offset_bits)) - 1) {
    throw Unsupported("the executor does not support so many buffers");
  }

  for (const ShaderBuffer& buffer : dispatch.buffers) {
    HostData& data = buffers.emplace_back();
    const auto block = std::ranges::find_if(
        resources, [&](const Resource& each) { return is_bound_to(buffer, each); });
    if (!buffer.values.empty()) {
      if (block == resources.end())
        throw InvalidInput("values by name need a binding that the module declares");
      data.addresses = write_values(*block->type, buffer.values, dispatch.buffers,
                                    data.patched.emplace(buffer.bytes));
    } else if (block == resources.end() && !buffer.bindings.empty() && buffer.name.empty()) {
      warnings.push_back(fmt::format("the module has no binding {}.{}", buffer.bindings.front().set,
                                     buffer.bindings.front().binding));
    }
  }

  Bytes& bytes = push.patched.emplace(dispatch.push_bytes);
  const auto block = std::ranges::find(resources, Resource::Kind::push, &Resource::kind);
  if (!dispatch.push_values.empty()) {
    if (block == resources.end()) throw InvalidInput("the module has no push constants");
    push.addresses = write_values(*block->type, dispatch.push_values, dispatch.buffers, bytes);
  }
  if (const std::uint64_t size = block == resources.end() ? 0 : block->type->size;
      bytes.size() > size) {
    warnings.push_back(fmt::format("the module uses only {} of the {} bytes of push constants",
                                   size, bytes.size()));
  }
}

std::optional<std::size_t> Executable::buffer_for(const Resource& resource) const {
  for (std::size_t i = 0; i < dispatch.buffers.size(); ++i) {
    if (is_bound_to(dispatch.buffers[i], resource)) return i;
  }
  return std::nullopt;
}

}  // namespace coopref::spirv

namespace coopref {

std::vector<std::uint32_t> load_shader(const std::filesystem::path& path,
                                       const std::vector<std::string>& defines,
                                       const std::vector<std::string>& include_folders) {
  const std::string bytes = read_file(path, 16 * mebibyte);
  if (path.extension() != ".spv" && !bytes.starts_with("\x03\x02\x23\x07")) {
    return spirv::compile_glsl(as_text(bytes, path),
                               {path.string(), defines, include_folders, true});
  }
  if (bytes.empty() || bytes.size() % sizeof(std::uint32_t) != 0) {
    throw InvalidInput(
        fmt::format("{}: {} bytes are no SPIR-V module", path.string(), bytes.size()));
  }
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

DispatchResult run_shader(const std::vector<std::uint32_t>& spirv, const Dispatch& dispatch) {
  const Profile profile = load_profile(dispatch.profile);
  const spirv::Module module(spirv);
  const spirv::Pipeline pipeline(module, profile, dispatch);
  return run(spirv::Executable(pipeline, dispatch));
}

}  // namespace coopref
