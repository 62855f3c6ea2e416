// Runs a shader that reverses numbers, and prints a generated case that has passed on a device.
// usage: components SHADER COOPREF
#include <iostream>

#include "coopref/cases.h"
#include "coopref/device.h"
#include "coopref/shader.h"

int main(int, char** argv) try {
  coopref::ShaderBuffer numbers{.bindings = {{0, 0}}, .bytes = std::vector<std::uint8_t>(256)};
  numbers.bytes[0] = 7;
  const auto result = coopref::run_shader(coopref::load_shader(argv[1], {"MENDED"}),
                                          {.profile = "sm90-vulkan", .buffers = {numbers}});
  const std::string command = argv[2];
  const std::string text = coopref::gen::cases("sm90-vulkan")(rc::Random()).value();
  const coopref::DeviceUnderTest device(
      {.device = "spirv", .profile = "sm90-vulkan", .command = {command}});
  const auto [verdict, detail] = device.run_case(text);
  std::cout << text;
  return result.buffers[0][252] == 7 && verdict == "pass" ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
