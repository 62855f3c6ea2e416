#include "cli/exec_ptx.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "emulator/numeric/type_names.h"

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

/// From the parts of map:@A:f16:136x264:64x64:128.
ptx::TensorMap tensor_map_in(const std::vector<std::string>& parts) {
  constexpr auto widths = name_list("0", "32", "64", "128");
  const auto malformed = [] { return InvalidInput("it is not like map:@A:f16:136x264:64x64:128"); };
  if (parts.size() != 6 || !parts[1].starts_with('@')) throw malformed();
  const auto shape = parse_numbers(parts[3], 'x', "shape"),
             box = parse_numbers(parts[4], 'x', "box");
  const auto* width = std::ranges::find(widths, parts[5]);
  if (shape.size() != box.size() || box.size() > ptx::TensorMap::max_rank || width == widths.end())
    throw malformed();
  return dense_tensor_map(parse_type(parts[2]), shape, box,
                          static_cast<ptx::TensorMap::Swizzle>(width - widths.begin()));
}

BufferPlace place_in(const std::string& text) {
  const std::size_t plus = text.find('+');
  const auto offset = plus == text.npos ? 0 : unsigned_in(text.substr(plus + 1));
  if (!offset) throw InvalidInput("it is not like @A+256");
  return {text.substr(1, plus - 1), *offset};
}

UserKernel::Settings settings_for(const PtxFlags& flags) {
  constexpr std::uint64_t end = std::uint64_t{1} << 47;
  UserKernel::Settings settings{.shared_bytes = flags.shared_bytes.value_or(0)};
  if (flags.cluster) settings.cluster = parse_extents(*flags.cluster, "--cluster");
  ShaderValues named;
  for (const std::string& list : flags.addresses) add_values(named, list, "--address");
  for (const auto& [name, text] : named) {
    const auto address = unsigned_in(text);
    if (!address || *address == 0 || *address >= end)
      throw InvalidInput(fmt::format("--address: {:?} is no address below 2^47", text));
    settings.addresses[name] = *address;
  }
  return settings;
}

void set_argument(UserKernel& kernel, const ptx::Parameter& parameter, const std::string& text) {
  if (text.starts_with('@')) {
    kernel.set_address(parameter, place_in(text));
  } else if (text.starts_with("map:")) {
    const std::vector<std::string> parts = split(text, ':');
    const ptx::TensorMap map = tensor_map_in(parts);
    kernel.set_tensor_map(parameter, place_in(parts[1]), map);
  } else if (const auto number = number_in(text, parameter.size)) {
    kernel.set_bytes(parameter, {reinterpret_cast<const std::uint8_t*>(&*number), parameter.size});
  } else {
    kernel.set_bytes(parameter, read_array(text).bytes);
  }
}

}  // namespace

bool is_ptx_file(const std::filesystem::path& path) {
  return strcasecmp(path.extension().c_str(), ".ptx") == 0;
}

std::unique_ptr<UserKernel> load_ptx_kernel(const std::string& path, const PtxFlags& flags,
                                            const Dispatch& dispatch, const Profile& profile) {
  auto kernel = std::make_unique<UserKernel>(path, dispatch, settings_for(flags), profile);
  const std::vector<ptx::Parameter>& parameters = kernel->parameters();
  if (flags.arguments.size() != parameters.size()) {
    throw InvalidInput(fmt::format("the kernel takes {} arguments, and --arg gives {}",
                                   parameters.size(), flags.arguments.size()));
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    try {
      set_argument(*kernel, parameters[i], flags.arguments[i]);
    } catch (const InvalidInput& error) {
      throw InvalidInput(fmt::format("--arg {}: {}", flags.arguments[i], error.what()));
    }
  }
  return kernel;
}

}  // namespace coopref::cli
