add_library(coopref_ptx STATIC
  kernel.cpp module.cpp tensor_map.cpp
  syntax/layout.cpp syntax/lexer.cpp syntax/parser.cpp syntax/scopes.cpp syntax/unit.cpp
  checks/causality.cpp checks/event.cpp checks/access_history.cpp checks/pass.cpp
  checks/signals.cpp checks/race_checker.cpp
  units/accesses.cpp units/accumulator.cpp units/barriers.cpp units/cluster.cpp units/copies.cpp
  units/exchanges.cpp units/fragment.cpp units/grid.cpp units/lanes.cpp units/matrices.cpp
  units/mbarriers.cpp units/metadata.cpp units/places.cpp units/print.cpp units/products.cpp
  units/tensor_copies.cpp units/update.cpp units/warp.cpp units/warpgroup.cpp
  lowering/barriers.cpp lowering/bits.cpp lowering/builder.cpp lowering/comparisons.cpp
  lowering/control.cpp lowering/conversions.cpp lowering/copies.cpp lowering/floats.cpp
  lowering/functions.cpp lowering/integers.cpp lowering/line.cpp lowering/lower.cpp
  lowering/matrices.cpp lowering/memory.cpp lowering/rounding.cpp lowering/tiling.cpp
  lowering/usage.cpp lowering/value.cpp lowering/warps.cpp)
add_library(coopref::ptx ALIAS coopref_ptx)
target_link_libraries(coopref_ptx PUBLIC coopref::emulator)
