find_package(SPIRV-Tools REQUIRED)
find_package(glslang REQUIRED)

add_library(coopref_spirv STATIC
  access_chain.cpp allowances.cpp arithmetic.cpp assembly.cpp blocks.cpp builder.cpp composite.cpp
  contraction.cpp control_flow.cpp conversion.cpp counted_loop.cpp data_type.cpp declarations.cpp
  executable.cpp extended.cpp glsl.cpp host_values.cpp matrix_operations.cpp memory_access.cpp
  module.cpp pipeline.cpp run.cpp shader.cpp formulas.cpp subgroup_operations.cpp synchronization.cpp
  tensor_operations.cpp types.cpp validate.cpp variables.cpp vector_operations.cpp)
add_library(coopref::spirv ALIAS coopref_spirv)
target_link_libraries(coopref_spirv
  PUBLIC coopref::emulator glslang::glslang
  PRIVATE glslang::glslang-default-resource-limits SPIRV-Tools)
# Gives spirv.hpp11 the names of its enumerators.
target_compile_definitions(coopref_spirv PRIVATE SPV_ENABLE_UTILITY_CODE)
