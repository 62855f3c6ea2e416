#include "emulator/support/npy.h"

#include "coopref/error.h"
#include "tests/fuzz/readers.h"

namespace coopref::fuzz {

std::string try_npy(std::string_view bytes) {
  try {
    const NpyArray array = parse_npy(bytes, "array");
    // NumPy, too, holds the extents other than 0 to a signed word.
    std::int64_t size = array.element_size;
    bool empty = false;
    for (const std::size_t extent : array.shape) {
      empty = empty || extent == 0;
      if (extent != 0 && __builtin_mul_overflow(size, extent, &size))
        throw std::logic_error("the shape overflows");
    }
    if (std::ssize(array.bytes) != (empty ? 0 : size))
      throw std::logic_error("the shape and the bytes disagree");
    return "accepted";
  } catch (const InvalidInput& error) {
    return error.what();
  }
}

}  // namespace coopref::fuzz
