// Calls of other projects' libraries that a user's file can crash.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "coopref/error.h"

namespace coopref {

class ToolCrash : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

/// Does `work` in a copy of this process, and returns its result. InvalidInput and Unsupported keep
/// their types on the way back, and other errors become Error. A crash is a ToolCrash, whose
/// message starts with `worker`, as in "k.comp: glslang".
///
/// The copy has only this thread, so no other may hold a lock that the work needs. That is why the
/// command uses it, and the libraries, which run in other programs, do not.
std::string in_child_process(std::string_view worker, const std::function<std::string()>& work);

}  // namespace coopref
