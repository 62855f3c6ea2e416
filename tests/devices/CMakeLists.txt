# Cases that ran on a Hopper GPU, with its outputs.
set(archive ${PROJECT_SOURCE_DIR}/tests/recordings/hopper.tar.xz)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/hopper)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR}/hopper)

coopref_test(devices recorded_test.cpp LIBRARIES coopref_conformance)
target_compile_definitions(devices_tests PRIVATE COOPREF_HOPPER_DIR="${PROJECT_BINARY_DIR}/hopper")

set(fuzz coopref fuzz --device vulkan --strict --timeout 10s
  --known ${PROJECT_SOURCE_DIR}/tests/known --out ${PROJECT_BINARY_DIR}/findings)
if(COOPREF_SANITIZE)
  add_test(NAME lavapipe COMMAND ${fuzz} --count 20)
else()
  add_test(NAME lavapipe COMMAND ${fuzz} --count 500)
  add_test(NAME lavapipe_validated COMMAND ${fuzz} --seed 2 --count 20 --validate)
  set_tests_properties(lavapipe PROPERTIES COST 1000) # the longest test starts first
endif()
