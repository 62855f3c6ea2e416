find_package(VulkanHeaders REQUIRED)
find_library(VULKAN_LOADER vulkan REQUIRED)
coopref_test(vulkan barriers_test.cpp checks_test.cpp driver_test.cpp host.cpp vectors_test.cpp
  LIBRARIES coopref_drivers coopref::spirv ${VULKAN_LOADER} Vulkan::Headers)
target_compile_definitions(vulkan_tests PRIVATE COOPREF_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(vulkan_tests coopref coopref_vulkan)
# The programs destroy nothing.
set_property(TEST vulkan APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# NVIDIA's driver fails this reproducer. The emulated device follows the specification.
add_executable(convert_matrix ../known/hopper-vulkan/convert-matrix.cpp)
target_link_libraries(convert_matrix PRIVATE ${VULKAN_LOADER} Vulkan::Headers)
add_test(NAME vulkan_conversions COMMAND coopref emulate --profile sm90-vulkan --allow no-dispatch
  -- $<TARGET_FILE:convert_matrix>)
set_property(TEST vulkan_conversions APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

coopref_unpack(ggml)
coopref_pytest(vulkan_clients)
