// Finds the PTX in what a program loads: text, a fat binary, or a cubin with line information.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace coopref::cuda {

/// The size that an image states for itself. CUDA's calls take none.
std::span<const std::uint8_t> image_at(const void* start);

/// Of several texts, it takes the one that a GPU of this architecture would. Throws Unsupported,
/// with what to do, if there is none, and InvalidInput if the image is malformed.
std::string ptx_in(std::span<const std::uint8_t> image, std::uint32_t architecture);

}  // namespace coopref::cuda
