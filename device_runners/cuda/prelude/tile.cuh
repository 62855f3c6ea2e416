// Tiles in shared memory, through which asynchronous copies, ldmatrix and wgmma take their data.

// Each subgroup has `tile_room` bytes of these, and the workgroup has them all. Whatever uses them
// begins and ends with a barrier of its scope.
__shared__ __align__(1024) u8 tiles[tiles_size];

template <Scope scope>
u8* own_tiles() {
  return tiles + (scope == subgroup ? threadIdx.x / 32 * tile_room : 0);
}

inline u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Lines of `Length` bytes, cut into panels that are `Width` bytes wide and lie one after another.
// PTX ISA, "Swizzling Modes": a swizzle permutes the pieces of 16 bytes in eight lines of a panel.
template <int Lines, int Length, int Width, bool Swizzled>
struct Tile {
  static constexpr int lines = Lines, length = Length, width = Width;
  static constexpr int panel_size = (Lines + 7) / 8 * 8 * Width;
  // As tensor maps number it: 1 to 3 for 32 to 128 bytes.
  static constexpr int swizzle = !Swizzled ? 0 : Width == 32 ? 1 : Width == 64 ? 2 : 3;
  u8* start;

  static uint unswizzled(uint line, uint byte) {
    return byte / Width * panel_size + line * Width + byte % Width;
  }
  u8* at(uint line, uint byte) const {
    const uint offset = unswizzled(line, byte);
    return start + (Swizzled ? offset ^ offset / 128 % (Width / 16) * 16 : offset);
  }
  // Where the element lies that has this number, if the lines were packed.
  template <class T>
  u8* element(uint number) const {
    return at(number * uint(sizeof(T)) / Length, number * uint(sizeof(T)) % Length);
  }
};

// The threads of a scope share out `count` jobs.
template <Scope scope, class Job>
void share_out(uint count, Job job) {
  constexpr uint threads = scope == subgroup ? 32 : workgroup_size;
#pragma unroll 1
  for (uint i = threadIdx.x % threads; i < count; i += threads) job(i);
}

// What this thread has read or written is ordered before later bulk copies and wgmma.
inline void fence_async_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }
