coopref_unpack(images)
coopref_test(cuda driver_test.cpp runtime_test.cpp LIBRARIES coopref_drivers coopref_cuda coopref_cudart13)
target_include_directories(cuda_tests SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
target_compile_definitions(cuda_tests PRIVATE COOPREF_IMAGES_DIR="${PROJECT_BINARY_DIR}/images"
  COOPREF_COMMAND_PATH="$<TARGET_FILE:coopref>")
add_dependencies(cuda_tests coopref)

add_test(NAME ptx_commands
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:coopref> ${PROJECT_BINARY_DIR}/images)

# NVRTC takes most of their time, and the sanitizers do not see into it.
if(NOT COOPREF_SANITIZE)
  set(seed 0)
  foreach(profile sm80 sm90 sm90-wgmma)
    math(EXPR seed "${seed} + 1")
    add_test(NAME ptx_${profile} COMMAND coopref fuzz --device ptx --profile ${profile} --strict
      --seed ${seed} --count 12 --jobs 1 --out ${findings})
    set_tests_properties(ptx_${profile} PROPERTIES FIXTURES_REQUIRED findings)
  endforeach()
endif()
