#include "drivers/vulkan/registry.h"

#include <cstring>

#include <nlohmann/json.hpp>

#include "drivers/common/session.h"

namespace coopref::icd {
namespace {

template <class T>
void write_member(void* to, const JsonReader& value) {
  using Element = std::remove_extent_t<T>;
  if constexpr (std::is_same_v<Element, char>) {
    const auto text = value.as<std::string>();
    if (text.size() >= sizeof(T)) value.fail("the text is too long");
    std::memcpy(to, text.c_str(), text.size() + 1);
  } else if constexpr (std::is_array_v<T>) {
    const auto items = value.items();
    if (items.size() != std::extent_v<T>)
      value.fail(fmt::format("expected {} items", std::extent_v<T>));
    for (std::size_t i = 0; i < items.size(); ++i)
      write_member<Element>(static_cast<Element*>(to) + i, items[i]);
  } else if constexpr (std::is_enum_v<T>) {
    write_member<std::uint32_t>(to, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!value.json().is_number()) value.fail("expected a number");
    *static_cast<T*>(to) = value.json().get<T>();
  } else {
    *static_cast<T*>(to) = value.json().is_boolean() ? value.as<bool>() : value.as<T>();
  }
}

template <class T>
constexpr Member member(VkStructureType structure, std::string_view extension,
                        std::string_view name, std::size_t offset) {
  return {structure, extension, name, offset, sizeof(T), write_member<T>};
}

#include "registry.inc"

}  // namespace

std::span<const Extension> all_extensions() { return extension_table; }
std::span<const Member> all_features() { return feature_table; }
std::span<const Member> all_properties() { return property_table; }

void warn_of_unknown_structures(std::string_view command, const void* first) {
  for (const VkBaseInStructure& link : chain(first)) {
    const VkStructureType type = link.sType;
    if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
        std::ranges::count(known_types, type) > 0)
      continue;
    drivers::Session::get().report(drivers::Severity::warning, drivers::HostRule::unknown_structure,
                                   "",
                                   fmt::format("{} ignores a structure of the unknown type {}",
                                               command, fmt::underlying(type)));
  }
}

}  // namespace coopref::icd
