find_package(VulkanHeaders REQUIRED)

# Cases that ran on a Hopper GPU, with its outputs.
coopref_unpack(hopper)
coopref_test(devices recorded_test.cpp LIBRARIES coopref_conformance)
target_compile_definitions(devices_tests PRIVATE COOPREF_HOPPER_DIR="${PROJECT_BINARY_DIR}/hopper")

set(lavapipe --device vulkan --strict --timeout 10s)
set(fuzz coopref fuzz ${lavapipe} --reduce-time 5m
  --known ${PROJECT_SOURCE_DIR}/tests/known --out ${findings})
if(COOPREF_SANITIZE)
  add_test(NAME lavapipe COMMAND ${fuzz} --count 20)
else()
  add_test(NAME lavapipe COMMAND ${fuzz} --count 500)
  add_test(NAME lavapipe_validated COMMAND ${fuzz} --seed 2 --count 20 --validate)
  set_tests_properties(lavapipe_validated PROPERTIES FIXTURES_REQUIRED findings)
  add_test(NAME lavapipe_suite
    COMMAND coopref suite ${lavapipe} --validate
      --baseline ${PROJECT_SOURCE_DIR}/tests/known/lavapipe/fails.txt)
  add_test(NAME lavapipe_reproducers
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/reproducers.sh $<TARGET_FILE:coopref> ${NVRTC_INCLUDE_DIR}
      $<TARGET_PROPERTY:Vulkan::Headers,INTERFACE_INCLUDE_DIRECTORIES> ${CMAKE_CXX_COMPILER})

  # Once one of these is preloaded, dlopen finds it by its SONAME in place of the real library.
  find_library(VULKAN_LOADER NAMES libvulkan.so.1 REQUIRED)
  add_library(tampered_loader SHARED tampered_loader.cpp)
  target_link_libraries(tampered_loader PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
  target_compile_definitions(tampered_loader PRIVATE REAL_LOADER="${VULKAN_LOADER}")
  set_target_properties(tampered_loader PROPERTIES OUTPUT_NAME vulkan SOVERSION 1)
  add_library(fake_cuda SHARED fake_cuda.cpp)
  target_include_directories(fake_cuda SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
  set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  set_target_properties(tampered_loader fake_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY preloads)
  find_library(LAVAPIPE vulkan_lvp REQUIRED)
  add_test(NAME drivers
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/drivers.sh $<TARGET_FILE:coopref>
      $<TARGET_FILE:tampered_loader> $<TARGET_FILE:fake_cuda> ${LAVAPIPE})
endif()
# The longest test starts first.
set_tests_properties(lavapipe PROPERTIES FIXTURES_REQUIRED findings COST 1000)
