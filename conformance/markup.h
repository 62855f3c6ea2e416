#pragma once

#include <string>
#include <string_view>

namespace coopref {

/// Any bytes as UTF-8, with U+FFFD for what is not. JSON files hold text so.
std::string as_utf8(std::string_view bytes);

/// Any bytes as one word of a shell command, in UTF-8.
std::string shell_word(std::string_view text);

/// Any bytes as the text of an HTML or XML element, or of a quoted attribute.
std::string escaped(std::string_view text);

}  // namespace coopref
