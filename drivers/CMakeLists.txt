# Drivers load into other programs, and show them only their entry points.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(${PROJECT_SOURCE_DIR}/cmake/isolate.cmake)

add_subdirectory(common)
add_subdirectory(vulkan)
add_subdirectory(cuda)
