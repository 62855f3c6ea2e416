// Which of the instructions that a case asks for can be used. The back end, the coverage and the
// generator all read this, and a kernel has no other way to fall back on at run time.
#pragma once

#include <map>

#include "emulator/program/case.h"

namespace coopref {

/// Whether a device with these forms has the instructions of sm_80, or those of sm_90a too.
bool has_sm80_instructions(const Capabilities& listed);
bool has_sm90_instructions(const Capabilities& listed);

/// The way of a load or a store through shared memory.
struct Route {
  /// What becomes of the part of a slice that lies outside its tensor.
  enum class Edge : std::uint8_t { none, zero_fill, nan_fill, clipped };

  bool stores = false;
  bool tiled = false;       // otherwise the array itself is in shared memory
  std::optional<Via> copy;  // between the buffer and the tile; ld and st if there is none
  std::uint32_t lines = 0, length = 0, swizzle = 0;  // of the tile; the last two in bytes
  std::uint32_t matrices = 0;                        // of each ldmatrix or stmatrix, or 0
  MemoryLayout order = MemoryLayout::row_major;      // of the matrix, for those
  bool transposes = false;
  Edge edge = Edge::none;
};
constexpr auto names(Route::Edge) { return name_list("none", "zero-fill", "nan-fill", "clipped"); }

/// The bytes of each cp.async, or 0 for another copy.
std::uint32_t async_copy_size(Via copy);

/// What TMA fills with in place of zeros, on an H200. The ISA says only that it is a NaN.
inline constexpr std::uint32_t tma_nan = 0x7FF7'7FF7;

struct WgmmaShape {
  struct Operand {
    bool transposed = false;    // its lines run along M or N, not along K
    std::uint32_t swizzle = 0;  // in bytes
  };

  std::uint32_t n = 8;
  std::uint32_t steps = 1;  // instructions in one group, along K
  bool a_shared = false;
  Operand a, b;
};

/// How a sparse instruction is told where the kept elements of A belong.
struct MetadataStyle {
  std::uint32_t selector = 0;  // of the lanes that hold the metadata
  bool unordered = false;      // it may name the higher index first

  std::string_view mma_opcode() const { return unordered ? "mma.sp" : "mma.sp::ordered_metadata"; }
};

struct Selected {
  std::vector<Via> taken;  // those of the statement that apply
  bool runs = false;       // whether any subgroup comes to the statement
  std::optional<Route> route;
  std::optional<WgmmaShape> wgmma;
  std::optional<MetadataStyle> metadata;

  bool takes(Via word) const;
};

struct Selection {
  /// Statements that take no word and are neither wgmma nor sparse are left out.
  std::map<const Statement*, Selected> statements;
  // Bytes of shared memory for tiles: those of a subgroup, and all.
  std::uint32_t tile_room = 0, tiles_size = 0;
};

Selection select_instructions(const Case& test, const Capabilities& listed);

}  // namespace coopref
