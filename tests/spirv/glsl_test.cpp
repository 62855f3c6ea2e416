#include "emulator/spirv/glsl.h"

#include <gmock/gmock.h>

#include "coopref/error.h"
#include "emulator/spirv/validate.h"

namespace coopref::spirv {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(Glsl, AnErrorNamesItsFileAndLine) {
  const std::string source = "#version 460\nvoid main() {\n  int x = SIZE;\n}\n";
  EXPECT_THAT([&] { compile_glsl(source, {.file_name = "k.comp"}); },
              ThrowsMessage<InvalidInput>(StartsWith("k.comp:3: 'SIZE'")));
  EXPECT_NO_THROW(validate_spirv(compile_glsl(source, {.defines = {"SIZE=4"}, .line_info = true})));
}

TEST(Glsl, AnErrorKeepsTheLinesAfterItsFirst) {
  const std::string source =
      "#version 460\n#extension GL_EXT_shader_16bit_storage : require\nvoid main() { float16_t x; "
      "}";
  EXPECT_THAT([&] { compile_glsl(source); },
              ThrowsMessage<InvalidInput>(HasSubstr(" GL_EXT_shader_explicit_arithmetic_types")));
}

TEST(Glsl, ADefinitionCannotAddLines) {
  EXPECT_THAT([] { compile_glsl("void main() {}", {.defines = {"A=1\nint x;"}}); },
              ThrowsMessage<InvalidInput>(HasSubstr("more than one line")));
}

TEST(Validate, RejectsATruncatedModule) {
  auto words = compile_glsl("#version 460\nvoid main() {}");
  words.pop_back();
  EXPECT_THAT([&] { validate_spirv(words); },
              ThrowsMessage<InvalidInput>(StartsWith("invalid SPIR-V: ")));
}

}  // namespace
}  // namespace coopref::spirv
