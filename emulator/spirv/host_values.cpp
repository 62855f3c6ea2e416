#include "emulator/spirv/host_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace coopref::spirv {
namespace {

using Kind = DataType::Kind;

constexpr std::uint64_t max_block_size = 1 << 28;

template <class T, class... Base>
std::optional<T> number(std::string_view text, Base... base) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value, base...);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<Bits> parse(const DataType& type, std::string_view text) {
  const Bits mask = ~Bits{0} >> (64 - type.width);
  if (type.is(Kind::boolean) && (text == "true" || text == "false")) return text == "true";
  const bool raw = text.starts_with("0x");
  if (type.is(Kind::floating) && !raw) {
    const auto value = number<double>(text);
    if (!value) return std::nullopt;
    const Bits bits = from_double(type.format, *value);
    const bool overflows = std::isfinite(*value) && !std::isfinite(to_double(type.format, bits));
    return overflows ? std::nullopt : std::optional(bits);
  }
  if (type.is_signed && !raw) {
    const auto value = number<std::int64_t>(text);
    const auto highest = static_cast<std::int64_t>(mask >> 1);
    if (!value || *value > highest || *value < -highest - 1) return std::nullopt;
    return static_cast<Bits>(*value) & mask;
  }
  const auto value = raw ? number<Bits>(text.substr(2), 16) : number<Bits>(text);
  return value && *value <= mask ? value : std::nullopt;
}

/// Follows a path such as `tiles[2].size`. A member's index may stand for its name.
Leaf locate(const DataType& block, const std::string& path) {
  Leaf at{&block, 0};
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find_first_of(".[]", start), path.size());
    const std::string step = path.substr(start, end - start);
    if (step.empty()) continue;
    auto index = number<std::uint32_t>(step);
    if (at.type->is(Kind::structure)) {
      const auto& members = at.type->members;
      if (!index)
        index = std::ranges::find(members, step, &DataType::Member::name) - members.begin();
      if (*index >= members.size()) {
        std::vector<std::string> known;
        known.reserve(members.size());
        for (const auto& member : members) {
          known.push_back(member.name.empty() ? std::to_string(known.size()) : member.name);
        }
        throw InvalidInput(fmt::format("{:?} is not one of the block's members: {}", step,
                                       fmt::join(known, ", ")));
      }
      at = {members[*index].type, at.offset + members[*index].offset};
    } else if (at.type->is(Kind::array) && index && *index < at.type->count) {
      at = {at.type->element, at.offset + *index * at.type->stride};
    } else {
      throw InvalidInput(fmt::format("{:?} has no element {:?}", path.substr(0, start - 1), step));
    }
  }
  if (at.type->width == 0) {
    throw InvalidInput(fmt::format("{0:?} is not a scalar; name its parts, as in {0}[0]", path));
  }
  return at;
}

AddressSlot address(const Leaf& leaf, const std::string& name, std::string_view text,
                    const std::vector<NamedBuffer>& buffers) {
  const std::size_t plus = text.find('+');
  const std::string_view target = text.substr(0, plus);
  const auto byte = plus == text.npos ? 0 : number<std::uint64_t>(text.substr(plus + 1));
  const auto buffer = std::ranges::find(buffers, target, &NamedBuffer::name);
  if (target.empty() || buffer == buffers.end()) {
    throw InvalidInput(fmt::format("{}: no buffer is named {:?}", name, target));
  }
  if (!byte || *byte > buffer->size) {
    throw InvalidInput(fmt::format("{}: {:?} is no byte of that buffer", name, text));
  }
  if (leaf.type->width != 64 || leaf.type->is(Kind::floating)) {
    throw InvalidInput(fmt::format("{} cannot hold an address", name));
  }
  return {leaf.offset, static_cast<std::size_t>(buffer - buffers.begin()), *byte};
}

}  // namespace

Bits parse_value(const DataType& type, std::string_view name, const std::string& text) {
  if (const auto bits = parse(type, text)) return *bits;
  const std::string kind = type.is(Kind::boolean)   ? "bool"
                           : type.is(Kind::pointer) ? "address, such as @NAME"
                           : type.is(Kind::floating)
                               ? fmt::to_string(type.format)
                               : fmt::format("{}{}", type.is_signed ? 's' : 'u', type.width);
  throw InvalidInput(fmt::format("{}: {:?} is no value of type {}", name, text, kind));
}

std::vector<AddressSlot> write_values(const DataType& block, const ShaderValues& values,
                                      const std::vector<NamedBuffer>& buffers, Bytes& bytes) {
  std::vector<AddressSlot> slots;
  for (const auto& [name, text] : values) {
    const Leaf leaf = locate(block, name);
    const std::uint64_t size = std::max(block.size, leaf.offset + leaf.type->size);
    if (size > max_block_size || leaf.offset > size) {
      throw Unsupported(
          fmt::format("values by name need a block of at most {} MiB", max_block_size >> 20));
    }
    bytes.resize(std::max(bytes.size(), size));
    if (text.starts_with('@')) {
      slots.push_back(address(leaf, name, std::string_view(text).substr(1), buffers));
    } else {
      write_bits(&bytes[leaf.offset], leaf.type->size, parse_value(*leaf.type, name, text));
    }
  }
  return slots;
}

}  // namespace coopref::spirv
