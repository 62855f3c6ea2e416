find_package(VulkanHeaders REQUIRED)
coopref_test(device_runners back_end_test.cpp instructions_test.cpp stand_ins_test.cpp
  vulkan_features_test.cpp
  LIBRARIES coopref_conformance coopref::spirv Vulkan::Headers)

add_executable(faulty_worker faulty_worker.cpp)
target_link_libraries(faulty_worker PRIVATE coopref_runners)
target_compile_options(faulty_worker PRIVATE -O0)
target_sources(device_runners_tests PRIVATE device_test.cpp)
target_compile_definitions(device_runners_tests PRIVATE FAULTY_WORKER="$<TARGET_FILE:faulty_worker>")
add_dependencies(device_runners_tests faulty_worker)
target_compile_definitions(device_runners_tests PRIVATE SPV_ENABLE_UTILITY_CODE)
if(COOPREF_SANITIZE)
  # The time is NVRTC's, which is not instrumented.
  set_property(TEST device_runners APPEND PROPERTY ENVIRONMENT
    GTEST_FILTER=-*EveryInstruction:*APlantedFaultInEach*)
endif()
