#include "emulator/spirv/executable.h"

#include <algorithm>
#include <set>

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

Executable::Executable(const Pipeline& lowered, const Dispatch& settings,
                       std::span<const std::span<std::uint8_t>> in_place)
    : pipeline(lowered), dispatch(settings), warnings(lowered.summary.warnings) {
  check_dispatch(dispatch);
  const auto& resources = pipeline.summary.resources;
  if (resources.size() + dispatch.buffers.size() >= (1U << (64 - simt::Address::offset_bits)) - 1) {
    throw Unsupported("the executor does not support so many buffers");
  }

  std::vector<NamedBuffer> named;
  named.reserve(dispatch.buffers.size());
  for (const ShaderBuffer& buffer : dispatch.buffers) {
    named.push_back(
        {buffer.name, in_place.empty() ? buffer.bytes.size() : in_place[named.size()].size()});
  }
  for (const ShaderBuffer& buffer : dispatch.buffers) {
    HostData& data = buffers.emplace_back();
    const auto block = std::ranges::find_if(
        resources, [&](const Resource& each) { return is_bound_to(buffer, each); });
    if (!buffer.values.empty()) {
      if (block == resources.end())
        throw InvalidInput("values by name need a binding that the module declares");
      data.addresses =
          write_values(*block->type, buffer.values, named, data.patched.emplace(buffer.bytes));
    } else if (block == resources.end() && !buffer.bindings.empty() && buffer.name.empty()) {
      warnings.push_back(fmt::format("the module has no binding {}.{}", buffer.bindings.front().set,
                                     buffer.bindings.front().binding));
    }
  }

  Bytes& bytes = push.patched.emplace(dispatch.push_bytes);
  const auto block = std::ranges::find(resources, Resource::Kind::push, &Resource::kind);
  if (!dispatch.push_values.empty()) {
    if (block == resources.end()) throw InvalidInput("the module has no push constants");
    push.addresses = write_values(*block->type, dispatch.push_values, named, bytes);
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

std::string Executable::name_of_buffer(std::size_t buffer) const {
  const std::string& name = dispatch.buffers[buffer].name;
  if (!name.empty()) return "buffer " + name;
  for (const Resource& resource : pipeline.summary.resources) {
    if (buffer_for(resource) == buffer) return resource.name;
  }
  return fmt::format("buffer {}", buffer);
}

bool Executable::may_write(std::size_t buffer) const {
  const bool has_address = !dispatch.buffers[buffer].name.empty();
  return (has_address && pipeline.summary.writes_by_address) ||
         std::ranges::any_of(pipeline.summary.resources, [&](const Resource& resource) {
           return resource.written && buffer_for(resource) == buffer;
         });
}

}  // namespace coopref::spirv
