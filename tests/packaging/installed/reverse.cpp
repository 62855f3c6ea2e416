#include "coopref/shader.h"

int main(int, char** argv) try {
  coopref::ShaderBuffer numbers{.bindings = {{0, 0}}, .bytes = std::vector<std::uint8_t>(256)};
  numbers.bytes[0] = 7;
  const auto result = coopref::run_shader(coopref::load_shader(argv[1], {"MENDED"}),
                                          {.profile = "sm90-vulkan", .buffers = {numbers}});
  return result.buffers[0][252] == 7 ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
