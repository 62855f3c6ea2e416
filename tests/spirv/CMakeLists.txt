find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
coopref_test(spirv assembly_test.cpp checks_test.cpp glsl_test.cpp machine_test.cpp pipeline_test.cpp run_test.cpp
  unrolling_test.cpp vectors_test.cpp
  LIBRARIES coopref::spirv SPIRV-Tools SPIRV-Tools-opt)

find_program(SPIRV_OPT spirv-opt REQUIRED)
add_test(NAME exec_command
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/exec_command.sh $<TARGET_FILE:coopref>)

# A Vulkan driver is the second opinion on every instruction that is not about matrices.
if(NOT COOPREF_SANITIZE)
  set(validate --validate)
endif()
foreach(shader scalars control)
  add_test(NAME exec_${shader}
    COMMAND coopref exec ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader}.comp --device vulkan
            --groups 4 --bind 0=zeros:u32:128x256 ${validate})
  set_tests_properties(exec_${shader} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()

# The case interpreter is the second opinion on the rest.
set(count $<IF:$<BOOL:${COOPREF_SANITIZE}>,10,150>)
set(fuzz coopref fuzz --device spirv --strict --count ${count} --jobs 1 --reduce-time 5s
  --out ${findings})
add_test(NAME exec_fuzz COMMAND ${fuzz} --seed 1 --profile exact)
add_test(NAME exec_fuzz_optimised
  COMMAND ${fuzz} --seed 2 --profile sm90-vulkan --compiler "${SPIRV_OPT} -O {spirv} -o {out}")
set_tests_properties(exec_fuzz exec_fuzz_optimised PROPERTIES FIXTURES_REQUIRED findings)
