// Names of enumerators, for messages, flags and files. An enum takes part by declaring, beside
// itself, `constexpr auto names(Enum)`: its enumerators' names in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coopref/error.h"

namespace coopref {

template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) { names(value); };

template <class... Texts>
constexpr auto name_list(Texts... texts) {
  return std::array<std::string_view, sizeof...(Texts)>{texts...};
}

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  constexpr auto all = names(E{});
  return all[static_cast<std::size_t>(value)];
}

/// Lets fmt print any named enum.
template <NamedEnum E>
constexpr std::string_view format_as(E value) {
  return name_of(value);
}

template <NamedEnum E>
constexpr auto all_of() {
  std::array<E, names(E{}).size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<E>(i);
  return values;
}

template <NamedEnum E>
E parse_name(std::string_view text) {
  for (const E value : all_of<E>()) {
    if (name_of(value) == text) return value;
  }
  throw InvalidInput(fmt::format("{:?} is not one of: {}", text, fmt::join(names(E{}), ", ")));
}

}  // namespace coopref
