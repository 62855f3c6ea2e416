// Each of our readers, followed by a short use of what it has read. The fuzzer and the tests that
// replay its findings share these. Any exception that leaves one is a fault.
#pragma once

#include <string>
#include <string_view>

namespace coopref::fuzz {

// Each returns the message of the first refusal, or "accepted".
std::string try_npy(std::string_view bytes);
std::string try_case(std::string_view text);
std::string try_profile(std::string_view text);
/// The header's word for the generator, which means nothing to a reader, chooses the dispatch.
std::string try_spirv(std::string_view bytes);
/// Its length chooses the launch.
std::string try_ptx(std::string_view text);

}  // namespace coopref::fuzz
