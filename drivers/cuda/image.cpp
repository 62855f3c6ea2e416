#include "drivers/cuda/image.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include <elf.h>
#include <fmt/ranges.h>
#include <lz4.h>
#include <zstd.h>

#include "coopref/error.h"

namespace coopref::cuda {
namespace {

using Image = std::span<const std::uint8_t>;

// NVIDIA does not document these; they are as nvcc writes them.
constexpr std::string_view wrapper_magic = "\xb1\x43\x62\x46", container_magic = "\x50\xed\x55\xba";

struct FatWrapper {
  std::uint32_t magic, version;
  const void* container;
};

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t size;
};

struct FatEntry {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, specific = 0x100000;

  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t compressed_size, unknown[2], architecture;
  std::uint64_t name, flags, reserved, plain_size;
};

void require_sound(bool condition) {
  if (!condition) throw InvalidInput("the binary is damaged");
}

Image part_of(Image image, std::uint64_t offset, std::uint64_t size) {
  require_sound(offset <= image.size() && size <= image.size() - offset);
  return image.subspan(offset, size);
}

template <class T>
T read_at(const void* start) {
  T value;
  std::memcpy(&value, start, sizeof value);
  return value;
}

template <class T>
T read_at(Image image, std::uint64_t offset) {
  return read_at<T>(part_of(image, offset, sizeof(T)).data());
}

std::string_view as_text(Image image) {
  return {reinterpret_cast<const char*>(image.data()), image.size()};
}

std::string expand(const FatEntry& entry, Image stored) {
  constexpr std::uint64_t largest = 1 << 30;
  if ((entry.flags & (FatEntry::lz4 | FatEntry::zstd)) == 0) return std::string(as_text(stored));
  require_sound(entry.plain_size <= largest);
  const Image packed = part_of(stored, 0, entry.compressed_size);
  std::string text(entry.plain_size, '\0');
  require_sound(
      entry.flags & FatEntry::lz4
          ? LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), text.data(),
                                static_cast<int>(packed.size()), static_cast<int>(text.size())) >= 0
          : !ZSTD_isError(ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size())));
  return text;
}

/// With -lineinfo, as Triton builds them, a cubin keeps its PTX, with NUL for each line break.
std::optional<std::string> ptx_in_cubin(Image image) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(image, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto contents = [&](const Elf64_Shdr& of) {
    return as_text(part_of(image, of.sh_offset, of.sh_size));
  };
  const std::string_view names = contents(section(header.e_shstrndx));
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    require_sound(section(i).sh_name < names.size());
    if (!names.substr(section(i).sh_name).starts_with(".nv_debug_ptx_txt")) continue;
    std::string text(contents(section(i)));
    std::ranges::replace(text, '\0', '\n');
    return text;
  }
  return std::nullopt;
}

/// A GPU takes PTX for any earlier architecture, and machine code only within its generation.
bool runs_on(const FatEntry& entry, std::uint32_t architecture) {
  if (entry.flags & FatEntry::specific) return entry.architecture == architecture;
  return entry.architecture <= architecture &&
         (entry.kind == FatEntry::ptx || entry.architecture / 10 == architecture / 10);
}

std::string ptx_in_container(Image image, std::uint32_t architecture) {
  const auto header = read_at<FatHeader>(image, 0);
  std::vector<std::pair<FatEntry, Image>> fitting;
  std::vector<std::string> others;  // the targets of the PTX that does not fit
  for (Image rest = part_of(image, header.header_size, header.size); !rest.empty();) {
    const auto entry = read_at<FatEntry>(rest, 0);
    require_sound(entry.header_size >= sizeof entry);
    const Image stored = part_of(rest, entry.header_size, entry.size);
    rest = rest.subspan(entry.header_size + entry.size);
    if (runs_on(entry, architecture)) {
      fitting.emplace_back(entry, stored);
    } else if (entry.kind == FatEntry::ptx) {
      others.push_back(
          fmt::format("sm_{}{}", entry.architecture, entry.flags & FatEntry::specific ? "a" : ""));
    }
  }
  std::ranges::stable_sort(fitting, std::greater(), [](const auto& each) {
    const FatEntry& entry = each.first;
    return std::tuple(entry.kind == FatEntry::ptx, entry.architecture,
                      entry.flags & FatEntry::specific);
  });
  for (const auto& [entry, stored] : fitting) {
    if (entry.kind == FatEntry::ptx) return expand(entry, stored);
    if (entry.kind != FatEntry::cubin) continue;
    const std::string cubin = expand(entry, stored);
    if (auto text =
            ptx_in_cubin({reinterpret_cast<const std::uint8_t*>(cubin.data()), cubin.size()}))
      return std::move(*text);
  }
  throw Unsupported(
      fmt::format("the binary holds {2}, and coopref runs no machine code. For the profile's GPU, "
                  "build it with "
                  "nvcc -arch=sm_{0}{1}, or add -gencode arch=compute_{0}{1},code=compute_{0}{1}",
                  architecture, architecture == 90 ? "a" : "",
                  others.empty() ? fmt::format("no PTX for sm_{}", architecture)
                                 : fmt::format("PTX only for {}", fmt::join(others, " and "))));
}

std::string ptx_in_lone_cubin(Image image) {
  if (auto text = ptx_in_cubin(image)) return std::move(*text);
  throw Unsupported(
      "the cubin holds no PTX, and coopref runs no machine code. Load its PTX, or compile it with "
      "-lineinfo");
}

}  // namespace

Image image_at(const void* start) {
  const auto* bytes = static_cast<const std::uint8_t*>(start);
  const auto starts_with = [&](std::string_view magic) {
    return std::strncmp(static_cast<const char*>(start), magic.data(), magic.size()) == 0;
  };
  if (starts_with(wrapper_magic)) return image_at(read_at<FatWrapper>(start).container);
  if (starts_with(container_magic)) {
    const auto header = read_at<FatHeader>(start);
    return {bytes, header.header_size + header.size};
  }
  if (starts_with(ELFMAG)) {  // the section headers follow the sections
    const auto header = read_at<Elf64_Ehdr>(start);
    return {bytes, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)};
  }
  return {bytes, std::strlen(static_cast<const char*>(start))};
}

std::string ptx_in(Image image, std::uint32_t architecture) {
  const std::string_view whole = as_text(image);
  const std::string text = whole.starts_with(container_magic)
                               ? ptx_in_container(image, architecture)
                           : whole.starts_with(ELFMAG) ? ptx_in_lone_cubin(image)
                                                       : std::string(whole);
  return text.substr(0, text.find('\0'));
}

}  // namespace coopref::cuda
