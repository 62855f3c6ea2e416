// The component types of matrices, as Vulkan names them.
#pragma once

#include <optional>
#include <utility>

#include "coopref/type.h"
#include "device_runners/vulkan/newer_extensions.h"

namespace coopref::vulkan {

inline constexpr std::pair<VkComponentTypeKHR, Type> component_types[] = {
    {VK_COMPONENT_TYPE_FLOAT32_KHR, Type::f32},
    {VK_COMPONENT_TYPE_FLOAT16_KHR, Type::f16},
    {VK_COMPONENT_TYPE_BFLOAT16_KHR, Type::bf16},
    {VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT, Type::e4m3},
    {VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT, Type::e5m2},
    {VK_COMPONENT_TYPE_SINT32_KHR, Type::s32},
    {VK_COMPONENT_TYPE_UINT32_KHR, Type::u32},
    {VK_COMPONENT_TYPE_SINT16_KHR, Type::s16},
    {VK_COMPONENT_TYPE_UINT16_KHR, Type::u16},
    {VK_COMPONENT_TYPE_SINT8_KHR, Type::s8},
    {VK_COMPONENT_TYPE_UINT8_KHR, Type::u8}};

inline std::optional<Type> component_type(VkComponentTypeKHR named) {
  for (const auto& [name, type] : component_types) {
    if (name == named) return type;
  }
  return std::nullopt;
}

inline std::optional<VkComponentTypeKHR> name_of_component(Type component) {
  for (const auto& [name, type] : component_types) {
    if (type == component) return name;
  }
  return std::nullopt;
}

}  // namespace coopref::vulkan
