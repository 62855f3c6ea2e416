find_package(SPIRV-Tools REQUIRED)
find_package(glslang REQUIRED)

add_library(coopref_spirv STATIC glsl.cpp validate.cpp)
add_library(coopref::spirv ALIAS coopref_spirv)
target_link_libraries(coopref_spirv
  PUBLIC coopref::emulator
  PRIVATE glslang::glslang glslang::glslang-default-resource-limits SPIRV-Tools)
