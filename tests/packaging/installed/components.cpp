// Runs a shader that reverses numbers, and prints a generated case.
#include <iostream>

#include "coopref/cases.h"
#include "coopref/shader.h"

int main(int, char** argv) try {
  coopref::ShaderBuffer numbers{.bindings = {{0, 0}}, .bytes = std::vector<std::uint8_t>(256)};
  numbers.bytes[0] = 7;
  const auto result = coopref::run_shader(coopref::load_shader(argv[1], {"MENDED"}),
                                          {.profile = "sm90-vulkan", .buffers = {numbers}});
  std::cout << coopref::gen::cases("sm90-vulkan")(rc::Random()).value();
  return result.buffers[0][252] == 7 ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
