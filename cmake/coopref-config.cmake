# find_package(coopref) defines coopref::emulator. The components spirv and conformance add the
# targets of their names.
include(CMakeFindDependencyMacro)

foreach(coopref_part IN LISTS coopref_FIND_COMPONENTS)
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/coopref-${coopref_part}.cmake)
    set(coopref_${coopref_part}_FOUND TRUE)
  elseif(coopref_FIND_REQUIRED_${coopref_part})
    set(coopref_FOUND FALSE)
    set(coopref_NOT_FOUND_MESSAGE "this coopref has no component ${coopref_part}")
    return()
  endif()
endforeach()

find_dependency(fmt)
find_dependency(hwy)
find_dependency(TBB)
include(${CMAKE_CURRENT_LIST_DIR}/coopref-emulator.cmake)

if(coopref_spirv_FOUND OR coopref_conformance_FOUND)
  find_dependency(SPIRV-Tools)
  find_dependency(glslang)
  include(${CMAKE_CURRENT_LIST_DIR}/coopref-spirv.cmake)
endif()

if(coopref_conformance_FOUND)
  find_dependency(rapidcheck)
  find_dependency(reproc++)
  find_dependency(SPIRV-Tools-opt)
  find_dependency(Threads)
  find_dependency(VulkanHeaders)
  include(${CMAKE_CURRENT_LIST_DIR}/coopref-runners.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/coopref-conformance.cmake)
endif()
