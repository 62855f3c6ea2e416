#include "device_runners/cuda/routes.h"

#include "device_runners/cuda/instructions.h"

namespace coopref {
namespace {

/// As tensormap.replace numbers types. A map of tf32 would round, so those are moved as f32.
int map_element(Type type) {
  switch (type) {
    case Type::s32:
      return 3;
    case Type::f16:
      return 6;
    case Type::f32:
    case Type::tf32:
      return 7;
    case Type::f64:
      return 9;
    case Type::bf16:
      return 10;
    default:
      return std::countr_zero(size_of(type));  // u8, u16 or u32
  }
}

}  // namespace

RouteText route_text(const Route& route, std::string_view name, Type component,
                     std::uint32_t rank) {
  const std::string_view verb = route.stores ? "store" : "load";
  std::string structs, move = "Elements", copy = "PlainCopy";
  if (route.matrices != 0) {
    structs += matrix_move_struct(fmt::format("{}Move", name), route);
    move = fmt::format("Blocks<{}Move, {}_major>", name,
                       route.order == MemoryLayout::row_major ? "row" : "column");
  }
  if (!route.tiled) return {structs, fmt::format("{}::{}", move, verb)};

  if (route.copy == Via::tma) {
    structs += tensor_copy_struct(fmt::format("{}Copy", name), route, rank);
    copy = fmt::format("TensorCopy<{}Copy, {}, {}>", name, map_element(component),
                       route.edge == Route::Edge::nan_fill);
  } else if (route.copy == Via::bulk) {
    copy = "BulkCopy";
  } else if (route.copy) {
    copy = fmt::format("AsyncCopy<{}, {}, {}>", async_copy_size(*route.copy),
                       route.copy == Via::cp_async_cg, route.edge == Route::Edge::zero_fill);
  }
  return {structs,
          fmt::format("{}_via<{}, Tile<{}, {}, {}, {}>, {}>", verb, copy, route.lines, route.length,
                      route.swizzle != 0 ? route.swizzle : route.length, route.swizzle != 0, move)};
}

}  // namespace coopref
