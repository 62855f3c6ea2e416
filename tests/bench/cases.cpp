#include <fmt/format.h>

#include "conformance/generator/generator.h"
#include "conformance/judge.h"
#include "emulator/matrix/strided.h"
#include "emulator/matrix/tensor_access.h"
#include "tests/bench/bench.h"

namespace coopref::bench {
namespace {

void generation_and_emulation() {
  constexpr int count = 2000;
  const std::optional profile = load_profile("sm90-vulkan");
  const Generator generator(profile->capabilities, profile);
  const double time = best_time([&] {
    for (int index = 0; index < count; ++index) expect(generator.generate(1, index), profile);
  });
  report("sm90-vulkan", count / time / 1000, {.at_least = 1},
         fmt::format("{:.0f} cases a second", count / time));
}

/// A square tile from the middle of a 512 x 512 array of f16.
void load_tile(std::uint32_t tile, MemoryLayout order) {
  constexpr std::uint32_t size = 512, row = 128, column = 64;
  constexpr int loads = 200;
  const Profile profile = load_profile("sm90-vulkan");
  Context context(profile, {});
  Memory memory("a0", Bytes(2 * size * size), Memory::Writable::no);
  const MatrixType type{Type::f16, Scope::subgroup, tile, tile, Use::a};
  TensorLayout layout;
  layout.set_dimension(context, std::array{size, size});
  layout.slice(context, std::array{row, tile, column, tile});
  const TensorView transposed{{.permutation = {1, 0}}};
  const TensorView* view = order == MemoryLayout::column_major ? &transposed : nullptr;

  const Pointer base{memory, 0, 2}, corner{memory, 2 * (row * size + column), 2};
  const auto time_of = [](const auto& work) {
    const auto repeated = [&] {
      for (int i = 0; i < loads; ++i) work();
    };
    return best_time(repeated, 50) / loads;
  };
  const double strided = time_of([&] { return load(context, type, corner, size, order); });
  const double tensor =
      time_of([&] { return load_tensor(context, Matrix(type), base, layout, view); });
  report(fmt::format("f16 {0}x{0} {1}", tile, order), tensor / strided, {.at_most = 2},
         fmt::format("{:.0f} ns against {:.0f} ns", 1e9 * tensor, 1e9 * strided));
}

void tensor_loads() {
  for (const MemoryLayout order : all_of<MemoryLayout>()) {
    for (const std::uint32_t tile : {16, 64, 128}) load_tile(tile, order);
  }
}

const Benchmark of_cases[] = {
    {"cases-rate", "cases generated and emulated, over 1,000 a second, one thread",
     generation_and_emulation},
    {"cases-tensor", "time of an unclamped 2-D tensor load over a strided load of the same tile",
     tensor_loads},
};

}  // namespace
}  // namespace coopref::bench
