coopref_test(spirv checks_test.cpp glsl_test.cpp run_test.cpp LIBRARIES coopref::spirv)

find_program(SPIRV_OPT spirv-opt REQUIRED)
add_test(NAME exec_command
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/exec_command.sh $<TARGET_FILE:coopref>)

# A Vulkan driver is the second opinion on every instruction that is not about matrices.
foreach(shader scalars control)
  add_test(NAME exec_${shader}
    COMMAND coopref exec ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader}.comp --device vulkan
            --groups 4 --bind 0=zeros:u32:128x256)
  set_tests_properties(exec_${shader} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()
