#pragma once

#include <string_view>

#include "emulator/support/names.h"

namespace coopref {

/// The result of `parse()`, whose complaints then start with the argument's name.
template <class Parse>
auto parse_argument(std::string_view name, Parse parse) {
  try {
    return parse();
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace coopref
