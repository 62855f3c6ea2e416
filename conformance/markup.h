#pragma once

#include <string>
#include <string_view>

namespace coopref {

/// Any bytes as the text of an HTML or XML element, or of a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace coopref
