#include "cli/exec_ptx.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>

#include "emulator/numeric/type_names.h"
#include "emulator/ptx/tensor_map.h"
#include "emulator/support/files.h"

namespace coopref::cli {
namespace {

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && stop == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<Bits> unsigned_in(std::string_view text) {
  return text.starts_with("0x") ? whole_text_as<Bits>(text.substr(2), 16)
                                : whole_text_as<Bits>(text);
}

/// PTX declares most parameters as bits, so the text says whether it is a float.
std::optional<Bits> number_in(const std::string& text, std::uint32_t size) {
  const auto natural = unsigned_in(text);
  const auto negative = whole_text_as<std::int64_t>(text);
  const auto real = whole_text_as<double>(text);
  if (!natural && !negative && !real) return std::nullopt;
  if (size > 0 && size <= sizeof(Bits)) {
    const std::uint32_t top = 8 * size - 1;
    if (natural && *natural >> top <= 1) return natural;
    if (negative && (*negative >> top == -1 || *negative == 0)) return negative;
    if (text.find_first_of(".en") != text.npos && real && size > 1)
      return from_double(size == 2 ? Type::f16 : size == 4 ? Type::f32 : Type::f64, *real);
  }
  throw InvalidInput(fmt::format("it is no number of {} bytes", size));
}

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

/// From the parts of map:@A:f16:136x264:64x64:128. The tensor is dense.
ptx::TensorMap tensor_map_in(const std::vector<std::string>& parts) {
  constexpr auto widths = name_list("0", "32", "64", "128");
  const auto malformed = [] { return InvalidInput("it is not like map:@A:f16:136x264:64x64:128"); };
  if (parts.size() != 6 || !parts[1].starts_with('@')) throw malformed();
  const auto shape = parse_numbers(parts[3], 'x', "shape"),
             box = parse_numbers(parts[4], 'x', "box");
  const auto* width = std::ranges::find(widths, parts[5]);
  if (shape.size() != box.size() || box.size() > ptx::TensorMap::max_rank || width == widths.end())
    throw malformed();
  ptx::TensorMap map{.rank = static_cast<std::uint8_t>(box.size()),
                     .element = tensor_element(parse_type(parts[2])),
                     .swizzle = static_cast<ptx::TensorMap::Swizzle>(width - widths.begin())};
  std::ranges::reverse_copy(shape, map.extents.begin());
  std::ranges::reverse_copy(box, map.box.begin());
  std::fill_n(map.element_strides.begin(), box.size(), 1);
  std::uint64_t stride = map.element_size();
  for (std::size_t i = 0; i + 1 < box.size(); ++i) map.strides.at(i) = stride *= map.extents.at(i);
  return map;
}

}  // namespace

bool is_ptx_file(const std::filesystem::path& path) {
  return strcasecmp(path.extension().c_str(), ".ptx") == 0;
}

PtxExecution::PtxExecution(const std::string& path, const PtxFlags& flags, const Dispatch& dispatch,
                           const Profile& profile)
    : dispatch_(dispatch),
      needs_own_addresses_(!flags.addresses.empty()),
      kernel_{.ptx = {.text = read_text(path), .shared_bytes = flags.shared_bytes.value_or(0)},
              .workgroups = dispatch.groups},
      module_(kernel_.ptx.text, path),
      addresses_(place_buffers(flags.addresses)),
      loaded_(module_, profile, dispatch, addresses_) {
  const ptx::Entry& entry = loaded_.entry();
  kernel_.entry_point = entry.name;
  if (!dispatch.local_size && !entry.required_block)
    throw InvalidInput("give --local-size, the threads of a block");
  kernel_.local_size = dispatch.local_size ? *dispatch.local_size : *entry.required_block;
  kernel_.ptx.cluster = flags.cluster ? parse_extents(*flags.cluster, "--cluster")
                                      : entry.required_cluster.value_or(ptx::Extents{});
  if (flags.arguments.size() != entry.parameters.size()) {
    throw InvalidInput(fmt::format("the kernel takes {} arguments, and --arg gives {}",
                                   entry.parameters.size(), flags.arguments.size()));
  }
  kernel_.push_constants.resize(entry.parameter_bytes);
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    kernel_.ptx.parameters.push_back(entry.parameters[i].offset);
    try {
      set_argument(entry.parameters[i], flags.arguments[i]);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("--arg {}: {}", flags.arguments[i], error.what()));
    }
  }
}

ptx::LoadedKernel::Addresses PtxExecution::place_buffers(
    const std::vector<std::string>& given) const {
  constexpr std::uint64_t step = std::uint64_t{1} << 33, end = std::uint64_t{1} << 47;
  ptx::LoadedKernel::Addresses addresses;
  for (std::uint64_t next = 0x1000'0000'0000; const ShaderBuffer& buffer : dispatch_.buffers) {
    if (!buffer.values.empty()) throw InvalidInput("values: is for shaders, not for PTX");
    next += step;
    if (!addresses.emplace(buffer.name, next).second)
      throw InvalidInput(fmt::format("--buffer: {} is given twice", buffer.name));
  }
  ShaderValues named;
  for (const std::string& list : given) add_values(named, list, "--address");
  for (const auto& [name, text] : named) {
    const auto address = unsigned_in(text);
    if (!address || *address == 0 || *address >= end)
      throw InvalidInput(fmt::format("--address: {:?} is no address below 2^47", text));
    addresses[dispatch_.buffers[find_buffer(name)].name] = *address;
  }
  for (const ShaderBuffer& buffer : dispatch_.buffers) {
    for (const auto& [other, address] : addresses) {
      if (other != buffer.name && address - addresses.at(buffer.name) < buffer.bytes.size())
        throw InvalidInput(fmt::format("--address: {} overlaps {}", buffer.name, other));
    }
  }
  return addresses;
}

std::uint32_t PtxExecution::find_buffer(const std::string& name) const {
  const auto found = std::ranges::find(dispatch_.buffers, name, &ShaderBuffer::name);
  if (found == dispatch_.buffers.end())
    throw InvalidInput(fmt::format("no buffer {:?} is given", name));
  return found - dispatch_.buffers.begin();
}

void PtxExecution::set_argument(const ptx::Parameter& parameter, const std::string& text) {
  std::uint8_t* bytes = kernel_.push_constants.data() + parameter.offset;
  const auto require_size = [&](std::size_t size) {
    if (size != parameter.size)
      throw InvalidInput(
          fmt::format("it has {} bytes, and the kernel takes {}", size, parameter.size));
  };
  if (text.starts_with('@')) {
    require_size(sizeof(Bits));
    set_address(parameter, text);
  } else if (text.starts_with("map:")) {
    const std::vector<std::string> parts = split(text, ':');
    ptx::TensorMap map = tensor_map_in(parts);
    require_size(sizeof map);
    set_address(parameter, parts[1]);  // a map starts with its address
    map.address = read_bits(bytes, sizeof map.address);
    if (const auto problem = map.problem()) throw InvalidInput(*problem);
    std::memcpy(bytes, &map, sizeof map);
    kernel_.ptx.tensor_maps.push_back(parameter.offset);
  } else if (const auto number = number_in(text, parameter.size)) {
    std::memcpy(bytes, &*number, parameter.size);
  } else {
    const Bytes contents = read_array(text).bytes;
    require_size(contents.size());
    std::ranges::copy(contents, bytes);
  }
}

void PtxExecution::set_address(const ptx::Parameter& parameter, const std::string& text) {
  const std::size_t plus = text.find('+');
  const std::string name = text.substr(1, plus - 1);
  const auto offset = plus == text.npos ? 0 : unsigned_in(text.substr(plus + 1));
  if (!offset) throw InvalidInput("it is not like @A+256");
  kernel_.addresses.push_back(
      {Kernel::Address::push, find_buffer(name), parameter.offset, *offset});
  write_bits(&kernel_.push_constants[parameter.offset], sizeof(Bits),
             addresses_.at(name) + *offset);
}

DispatchResult PtxExecution::run() {
  Buffers contents;
  std::deque<Memory> memories;
  ptx::KernelLaunch launch{.grid = kernel_.workgroups,
                           .block = kernel_.local_size,
                           .dynamic_shared_bytes = kernel_.ptx.shared_bytes,
                           .parameters = kernel_.push_constants,
                           // The standard output is for the report.
                           .print = [](std::string_view text) { fmt::print(stderr, "{}", text); }};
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

Outcome PtxExecution::run_on(Device& device) const {
  if (needs_own_addresses_) throw Unsupported("a device cannot put a buffer at an --address");
  Buffers inputs;
  for (const ShaderBuffer& buffer : dispatch_.buffers) {
    if (std::ranges::count(module_.globals(), buffer.name, &ptx::Global::name) > 0)
      throw Unsupported("on a device, no buffer can stand for the variable " + buffer.name);
    inputs.push_back(buffer.bytes);
  }
  return device.execute(kernel_, inputs);
}

}  // namespace coopref::cli
