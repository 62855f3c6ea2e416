#include "device_runners/cuda/capabilities.h"

namespace coopref {

Capabilities cuda_capabilities(std::uint32_t architecture) {
  using enum Type;
  using Types = std::vector<MulAddTypes>;
  using Shapes = std::vector<Shape>;
  if (architecture < 80) {
    throw Unsupported(fmt::format("the CUDA runner needs sm_80 or later, not sm_{}", architecture));
  }
  const Types half = {{f16, f16, f32}, {bf16, bf16, f32}, {f16, f16, f16}};
  const Types single = {{tf32, tf32, f32}}, twice = {{f64, f64, f64}};
  const Types integer = {{s8, s8, s32}, {s8, u8, s32}, {u8, s8, s32}, {u8, u8, s32}};
  Types quarter;
  for (const Type c : {f32, f16}) {
    for (const Type a : {e4m3, e5m2}) quarter.insert(quarter.end(), {{a, e4m3, c}, {a, e5m2, c}});
  }

  // Of the 48 KiB of static shared memory, the prelude keeps some for wgmma.
  Capabilities listed{.max_workgroup_size = 256, .max_dimension = 256, .shared_bytes = 32768};
  for (const Feature feature : all_of<Feature>()) listed.features.insert(feature);
  Form form{.flexible = true};
  const auto add = [&](const Types& all_types, const Shapes& shapes) {
    for (const MulAddTypes types : all_types) {
      for (const Shape shape : shapes) {
        form.types = types;
        form.shape = shape;
        (form.sparse ? listed.sparse_forms : listed.forms).push_back(form);
      }
    }
  };
  for (const std::uint32_t invocations : {128, 256}) {
    if (architecture != 90) break;
    form = {
        .path = "wgmma", .scope = Scope::workgroup, .flexible = true, .invocations = invocations};
    add(half, {{64, 8, 16}});
    add(single, {{64, 8, 8}});
    add(quarter, {{64, 8, 32}});
    add(integer, {{64, 8, 32}});
    form.sparse = true;
    add(half, {{64, 8, 32}});
    add(single, {{64, 8, 16}});
    add(quarter, {{64, 8, 64}});
    add(integer, {{64, 8, 64}});
  }
  for (const Scope scope : all_of<Scope>()) {
    form = {.path = "mma", .scope = scope, .flexible = true};
    add(half, {{16, 8, 16}, {16, 8, 8}});
    add(single, {{16, 8, 8}, {16, 8, 4}});
    if (architecture >= 89) add(quarter, {{16, 8, 32}});
    if (architecture >= 90) add(twice, {{16, 8, 8}, {16, 8, 4}});
    add(integer, {{16, 8, 32}, {16, 8, 16}});
    add({{u8, u8, u32}}, {{16, 8, 32}, {16, 8, 16}});
    form.saturating = true;
    add(integer, {{16, 8, 32}, {16, 8, 16}});

    form = {.path = "mma", .scope = scope, .flexible = true, .sparse = true};
    add(half, {{16, 8, 32}, {16, 8, 16}});
    add(single, {{16, 8, 16}, {16, 8, 8}});
    // Before sm_120 it sums 8-bit floats only in f32.
    if (architecture >= 89) add({quarter.begin(), quarter.begin() + 4}, {{16, 8, 64}});
    add(integer, {{16, 8, 64}, {16, 8, 32}});
    form.saturating = true;
    add(integer, {{16, 8, 64}, {16, 8, 32}});
  }
  form = {.path = "wmma", .flexible = true};
  const Shapes wmma_shapes = {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}};
  add(half, wmma_shapes);
  add(single, {{16, 16, 8}});
  add(twice, {{8, 8, 4}});
  add({{s8, s8, s32}, {u8, u8, s32}}, wmma_shapes);
  return listed;
}

}  // namespace coopref
