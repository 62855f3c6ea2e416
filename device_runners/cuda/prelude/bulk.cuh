// The copies of sm_90 that use the async proxy: cp.async.bulk, and its tensor form (TMA).

// One of each for each subgroup. The workgroup uses those of the first, between barriers.
__shared__ __align__(128) u32 draft_maps[workgroup_size / 32][32];
__shared__ u64 mbarriers[workgroup_size / 32];

template <Scope scope>
bool is_leader() {
  return (scope == subgroup ? threadIdx.x % 32 : threadIdx.x) == 0;
}

// `issue` starts copies of so many bytes in all, which signal the mbarrier that it is given.
template <Scope scope, class Issue>
void load_and_wait(uint bytes, Issue issue) {
  const u32 mbarrier = shared_address(mbarriers + (scope == subgroup ? threadIdx.x / 32 : 0));
  if (is_leader<scope>())
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(mbarrier) : "memory");
  fence_async_proxy();
  barrier<scope>();
  if (is_leader<scope>()) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(mbarrier),
                 "r"(bytes)
                 : "memory");
  }
  issue(mbarrier);
  for (u32 done = 0; !done;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; "
        "selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(mbarrier)
        : "memory");
  }
  barrier<scope>();
  if (is_leader<scope>())
    asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(mbarrier) : "memory");
}

template <Scope scope, class Issue>
void store_and_wait(Issue issue) {
  fence_async_proxy();
  barrier<scope>();
  issue();
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// A copy for each line.
struct BulkCopy {
  template <Scope scope, class Tile, class Area>
  static void load(const Tile& tile, const Area& area, u8*) {
    load_and_wait<scope>(Tile::lines * Tile::length, [&](u32 mbarrier) {
      for_each_piece<scope, Tile::length>(tile, area, [&](u8* to, u8* from, uint size) {
        asm volatile(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, "
            "[%3];" ::"r"(shared_address(to)),
            "l"(__cvta_generic_to_global(from)), "r"(size), "r"(mbarrier)
            : "memory");
      });
    });
  }
  template <Scope scope, class Tile, class Area>
  static void store(const Tile& tile, const Area& area, u8*) {
    store_and_wait<scope>([&] {
      for_each_piece<scope, Tile::length>(tile, area, [&](u8* from, u8* to, uint size) {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(
                         __cvta_generic_to_global(to)),
                     "r"(shared_address(from)), "r"(size)
                     : "memory");
      });
    });
  }
};

#define REPLACE(field, operands, ...)                                                           \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"r"(draft), __VA_ARGS__ \
               : "memory")

// A map counts its axes from the innermost, and has no stride for that one.
template <int axis, class Tile, class Area>
void describe_axes(u32 draft, const Area& area) {
  constexpr int i = sizeof area.layout.span / sizeof(uint) - 1 - axis;
  constexpr uint size = sizeof(typename Area::T);
  REPLACE("global_dim.shared::cta.b1024.b32", "%1, %2", "n"(axis), "r"(area.layout.dimension[i]));
  REPLACE("box_dim.shared::cta.b1024.b32", "%1, %2", "n"(axis),
          "r"(axis == 0 ? Tile::width / size : area.layout.span[i]));
  REPLACE("element_stride.shared::cta.b1024.b32", "%1, %2", "n"(axis), "r"(1));
  if constexpr (axis > 0) {
    REPLACE("global_stride.shared::cta.b1024.b64", "%1, %2", "n"(axis - 1),
            "l"(u64(area.layout.stride[i]) * size));
  }
  if constexpr (i > 0) describe_axes<axis + 1, Tile>(draft, area);
}

// A copy for each panel, by `I`. Layouts are values of the program, so the kernel makes the map
// itself, from zeros. `Element` is the map's type, as tensormap.replace numbers it.
template <class I, int Element, bool FillsWithNan>
struct TensorCopy {
  // Only the leader may use it.
  template <Scope scope, class Tile, class Area>
  static u8* make_map(const Area& area, u8* scratch) {
    u8* map = staging<scope>(scratch) + map_offset;
    if (scope == workgroup && threadIdx.x >= 32) return map;
    u32* words = draft_maps[threadIdx.x / 32];
    const u32 draft = shared_address(words);
    words[threadIdx.x % 32] = 0;
    __syncwarp();
    if (is_leader<scope>()) {
      REPLACE("global_address.shared::cta.b1024.b64", "%1",
              "l"(__cvta_generic_to_global(area.start)));
      REPLACE("rank.shared::cta.b1024.b32", "%1", "r"(I::count - 1));
      describe_axes<0, Tile>(draft, area);
      REPLACE("elemtype.shared::cta.b1024.b32", "%1", "n"(Element));
      REPLACE("swizzle_mode.shared::cta.b1024.b32", "%1", "n"(Tile::swizzle));
      REPLACE("fill_mode.shared::cta.b1024.b32", "%1", "n"(int(FillsWithNan)));
    }
    __syncwarp();
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;" ::"l"(__cvta_generic_to_global(map)),
        "r"(draft)
        : "memory");
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
    return map;
  }

  template <Scope scope, class Tile, class Area>
  static void copy_panels(const Tile& tile, const Area& area, u8* map, u32 mbarrier) {
    if (!is_leader<scope>()) return;
    u32 corner[I::count];
    for (int axis = 0; axis < I::count; ++axis)
      corner[axis] = area.layout.offset[I::count - 1 - axis];
#pragma unroll 1
    for (uint byte = 0; byte < Tile::length; byte += Tile::width) {
      I::run(corner, shared_address(tile.start + Tile::unswizzled(0, byte)), map, mbarrier);
      corner[0] += Tile::width / sizeof(typename Area::T);
    }
  }

  template <Scope scope, class Tile, class Area>
  static void load(const Tile& tile, const Area& area, u8* scratch) {
    u8* map = make_map<scope, Tile>(area, scratch);
    load_and_wait<scope>(Tile::lines * Tile::length,
                         [&](u32 mbarrier) { copy_panels<scope>(tile, area, map, mbarrier); });
  }
  template <Scope scope, class Tile, class Area>
  static void store(const Tile& tile, const Area& area, u8* scratch) {
    u8* map = make_map<scope, Tile>(area, scratch);
    store_and_wait<scope>([&] { copy_panels<scope>(tile, area, map, 0); });
  }
};
