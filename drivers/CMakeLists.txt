# Drivers load into other programs, and show them only their entry points.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(${PROJECT_SOURCE_DIR}/cmake/isolate.cmake)

add_subdirectory(common)
add_subdirectory(vulkan)
add_subdirectory(cuda)

add_custom_target(drivers)
add_dependencies(drivers coopref_vulkan coopref_cudart)

# coopref_install_drivers(PREFIX [OPTIONS OF install]) copies them as they were built, since their
# paths are relative already. They get a prefix of their own, where no Vulkan loader looks.
function(coopref_install_drivers prefix)
  cmake_path(SET folder NORMALIZE ${prefix}/libexec/coopref)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/share
    DESTINATION ${folder} USE_SOURCE_PERMISSIONS ${ARGN} PATTERN symbols EXCLUDE)
endfunction()
