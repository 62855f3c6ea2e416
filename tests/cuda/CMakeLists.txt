coopref_unpack(images)
coopref_test(cuda driver_test.cpp runtime_test.cpp LIBRARIES coopref_drivers coopref_cuda coopref_cudart13)
target_include_directories(cuda_tests SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
target_compile_definitions(cuda_tests PRIVATE COOPREF_IMAGES_DIR="${PROJECT_BINARY_DIR}/images"
  COOPREF_COMMAND_PATH="$<TARGET_FILE:coopref>")
add_dependencies(cuda_tests coopref)

add_test(NAME ptx_commands
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:coopref> ${PROJECT_BINARY_DIR}/images)

# Python cannot load a driver that is built with the sanitizers.
if(COOPREF_PYTHON AND NOT COOPREF_SANITIZE)
  find_package(Python REQUIRED)
  add_test(NAME ptx_sparse COMMAND coopref emulate --profile sm90 --strict --
    $<TARGET_FILE:Python::Interpreter> ${CMAKE_CURRENT_SOURCE_DIR}/sparse_products.py
    check ${PROJECT_SOURCE_DIR}/tests/recordings/sparse.json)

  # It is loaded by its path, as an RPATH would have it.
  find_library(NVIDIA_RUNTIME cudart HINTS ${NVRTC_INCLUDE_DIR}/../lib REQUIRED)
  add_test(NAME cuda_foreign_runtime COMMAND coopref emulate --profile sm90 --
    $<TARGET_FILE:Python::Interpreter> -c "import ctypes; ctypes.CDLL('${NVIDIA_RUNTIME}').cudaFree(None)")
  set_tests_properties(cuda_foreign_runtime PROPERTIES PASS_REGULAR_EXPRESSION "RPATH.*--enable-new-dtags")
endif()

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
