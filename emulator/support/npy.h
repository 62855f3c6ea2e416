// NumPy's .npy files (numpy.lib.format), for plain little-endian numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace coopref {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyArray {
  /// NumPy's letter: f, i, u or b, or V for the opaque elements that ml_dtypes arrays are saved as.
  char kind = 'u';
  std::uint32_t element_size = 1;
  std::vector<std::size_t> shape;
  std::vector<std::uint8_t> bytes;  // row-major, whichever order the file has

  /// As NumPy prints it, such as "float16".
  std::string dtype() const;
};

/// Throws InvalidInput, which `source` starts.
NpyArray parse_npy(std::string_view file, std::string_view source);
NpyArray read_npy(const std::filesystem::path& path);
void write_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace coopref
