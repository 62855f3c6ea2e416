#include "device_runners/user_kernel.h"

#include <algorithm>
#include <deque>

#include "emulator/support/files.h"

namespace coopref {
namespace {

ptx::TensorMap::Element tensor_element(Type type) {
  using Element = ptx::TensorMap::Element;
  switch (type) {
    case Type::f64:
      return Element::f64;
    case Type::f32:
      return Element::f32;
    case Type::tf32:
      return Element::tf32;
    case Type::f16:
      return Element::f16;
    case Type::bf16:
      return Element::bf16;
    case Type::s32:
      return Element::s32;
    case Type::u32:
      return Element::u32;
    case Type::s16:
    case Type::u16:
      return Element::u16;
    default:
      return Element::u8;
  }
}

void require_size(const ptx::Parameter& parameter, std::size_t size) {
  if (size == parameter.size) return;
  throw InvalidInput(fmt::format("it has {} bytes, and the kernel takes {}", size, parameter.size));
}

}  // namespace

ptx::TensorMap dense_tensor_map(Type type, std::span<const std::uint32_t> shape,
                                std::span<const std::uint32_t> box,
                                ptx::TensorMap::Swizzle swizzle) {
  ptx::TensorMap map{.rank = static_cast<std::uint8_t>(box.size()),
                     .element = tensor_element(type),
                     .swizzle = swizzle};
  std::ranges::reverse_copy(shape, map.extents.begin());
  std::ranges::reverse_copy(box, map.box.begin());
  std::fill_n(map.element_strides.begin(), box.size(), 1);
  std::uint64_t stride = map.element_size();
  for (std::size_t i = 0; i + 1 < box.size(); ++i) map.strides.at(i) = stride *= map.extents.at(i);
  return map;
}

UserKernel::UserKernel(const std::string& path, const Dispatch& dispatch, const Settings& settings,
                       const Profile& profile)
    : dispatch_(dispatch),
      needs_own_addresses_(!settings.addresses.empty()),
      kernel_{.ptx = {.text = read_text(path), .shared_bytes = settings.shared_bytes},
              .workgroups = dispatch.groups},
      module_(kernel_.ptx.text, path),
      addresses_(place_buffers(settings.addresses)),
      loaded_(module_, profile, dispatch, addresses_) {
  const ptx::Entry& entry = loaded_.entry();
  kernel_.entry_point = entry.name;
  if (!dispatch.local_size && !entry.required_block)
    throw InvalidInput("give --local-size, the threads of a block");
  kernel_.local_size = dispatch.local_size ? *dispatch.local_size : *entry.required_block;
  kernel_.ptx.cluster = settings.cluster.value_or(entry.required_cluster.value_or(ptx::Extents{}));
  kernel_.push_constants.resize(entry.parameter_bytes);
  for (const ptx::Parameter& parameter : entry.parameters)
    kernel_.ptx.parameters.push_back(parameter.offset);
}

ptx::LoadedKernel::Addresses UserKernel::place_buffers(
    const ptx::LoadedKernel::Addresses& given) const {
  constexpr std::uint64_t step = std::uint64_t{1} << 33;
  ptx::LoadedKernel::Addresses addresses;
  for (std::uint64_t next = 0x1000'0000'0000; const ShaderBuffer& buffer : dispatch_.buffers) {
    if (!buffer.values.empty()) throw InvalidInput("values: is for shaders, not for PTX");
    next += step;
    if (!addresses.emplace(buffer.name, next).second)
      throw InvalidInput(fmt::format("--buffer: {} is given twice", buffer.name));
  }
  for (const auto& [name, address] : given)
    addresses[dispatch_.buffers[find_buffer(name)].name] = address;
  for (const ShaderBuffer& buffer : dispatch_.buffers) {
    for (const auto& [other, address] : addresses) {
      if (other != buffer.name && address - addresses.at(buffer.name) < buffer.bytes.size())
        throw InvalidInput(fmt::format("--address: {} overlaps {}", buffer.name, other));
    }
  }
  return addresses;
}

std::uint32_t UserKernel::find_buffer(const std::string& name) const {
  const auto found = std::ranges::find(dispatch_.buffers, name, &ShaderBuffer::name);
  if (found == dispatch_.buffers.end())
    throw InvalidInput(fmt::format("no buffer {:?} is given", name));
  return found - dispatch_.buffers.begin();
}

std::uint64_t UserKernel::relocate(const ptx::Parameter& parameter, const BufferPlace& place) {
  kernel_.addresses.push_back(
      {Kernel::Address::push, find_buffer(place.name), parameter.offset, place.offset});
  return addresses_.at(place.name) + place.offset;
}

void UserKernel::set_bytes(const ptx::Parameter& parameter, std::span<const std::uint8_t> bytes) {
  require_size(parameter, bytes.size());
  std::ranges::copy(bytes, kernel_.push_constants.begin() + parameter.offset);
}

void UserKernel::set_address(const ptx::Parameter& parameter, const BufferPlace& place) {
  require_size(parameter, sizeof(Bits));
  write_bits(&kernel_.push_constants[parameter.offset], sizeof(Bits), relocate(parameter, place));
}

void UserKernel::set_tensor_map(const ptx::Parameter& parameter, const BufferPlace& place,
                                ptx::TensorMap map) {
  map.address = relocate(parameter, place);  // a map starts with its address
  set_bytes(parameter, {reinterpret_cast<const std::uint8_t*>(&map), sizeof map});
  if (const auto problem = map.problem()) throw InvalidInput(*problem);
  kernel_.ptx.tensor_maps.push_back(parameter.offset);
}

DispatchResult UserKernel::run(std::function<void(std::string_view)> print) {
  Buffers contents;
  std::deque<Memory> memories;
  ptx::KernelLaunch launch{.grid = kernel_.workgroups,
                           .block = kernel_.local_size,
                           .dynamic_shared_bytes = kernel_.ptx.shared_bytes,
                           .parameters = kernel_.push_constants,
                           .print = std::move(print)};
  if (kernel_.ptx.cluster[0] != 0) launch.cluster = kernel_.ptx.cluster;
  for (const ShaderBuffer& buffer : dispatch_.buffers) {
    memories.push_back(Memory::in_place("buffer " + buffer.name,
                                        contents.emplace_back(buffer.bytes), Memory::Writable::yes,
                                        Memory::Defined{!buffer.undefined}));
    launch.allocations.push_back({addresses_.at(buffer.name), &memories.back()});
  }
  DispatchResult result = loaded_.launch(launch);
  result.buffers = std::move(contents);
  return result;
}

Outcome UserKernel::run_on(Device& device) const {
  if (needs_own_addresses_) throw Unsupported("a device cannot put a buffer at an --address");
  Buffers inputs;
  for (const ShaderBuffer& buffer : dispatch_.buffers) {
    if (std::ranges::count(module_.globals(), buffer.name, &ptx::Global::name) > 0)
      throw Unsupported("on a device, no buffer can stand for the variable " + buffer.name);
    inputs.push_back(buffer.bytes);
  }
  return device.execute(kernel_, inputs);
}

}  // namespace coopref
