find_package(zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

# The lists of entry points, errors and attributes come from CUDA's own headers.
# coopref_cuda_names(VARIABLE HEADER PATTERN) collects what the first group of PATTERN matches.
function(coopref_cuda_names variable header pattern)
  file(READ ${NVRTC_INCLUDE_DIR}/${header} text)
  string(REGEX MATCHALL "${pattern}" names "${text}")
  list(TRANSFORM names REPLACE "${pattern}" "\\1")
  list(REMOVE_DUPLICATES names)
  set(${variable} ${names} PARENT_SCOPE)
endfunction()

# coopref_cuda_list(TARGET FILE NAMES...) writes FILE for TARGET to include, with X(NAME) for each.
function(coopref_cuda_list target file)
  list(TRANSFORM ARGN REPLACE ".+" "X(\\0)\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT lists/${target}/${file} CONTENT "${text}")
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/lists/${target})
endfunction()

# coopref_cuda_library(TARGET SONAME EXPORTS ALIASES...). An alias is "NEW = OLD".
function(coopref_cuda_library target soname exports)
  list(TRANSFORM ARGN APPEND "$<SEMICOLON>\n")
  string(JOIN "" aliases ${ARGN})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.ld)
  file(GENERATE OUTPUT ${script} CONTENT "VERSION { ${exports} }\n${aliases}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${soname} PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${script})
  target_link_options(${target} PRIVATE ${script} LINKER:-Bsymbolic)
endfunction()

set(folder ${PROJECT_BINARY_DIR}/lib/coopref/cuda)
set_source_files_properties(not_offered.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(coopref_cuda SHARED
  device.cpp function.cpp gpu.cpp heap.cpp image.cpp launch_capture.cpp module.cpp not_offered.cpp
  contexts_api.cpp devices_api.cpp entry_points_api.cpp launches_api.cpp memory_api.cpp
  modules_api.cpp streams_api.cpp tensor_maps_api.cpp)
target_include_directories(coopref_cuda SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
target_link_libraries(coopref_cuda PRIVATE coopref_drivers coopref::ptx zstd::libzstd_shared
  ${LZ4_LIBRARY} ${CMAKE_DL_LIBS})

coopref_cuda_names(calls cuda.h "CUresult CUDAAPI (cu[A-Za-z0-9_]+)")
coopref_cuda_names(versions cuda.h "[ (](cu[A-Za-z0-9]+_v[0-9])")
coopref_cuda_names(per_thread cuda.h "__CUDA_API_PT[DSZ]+\\((cu[A-Za-z0-9_]+)")
coopref_cuda_names(errors cuda.h "\n +(CUDA_ERROR_[A-Z0-9_]+) +=")
coopref_cuda_names(attributes cuda.h "\n +CU_DEVICE_ATTRIBUTE_([A-Z0-9_]+) +=")
list(APPEND calls ${versions} ${per_thread})
list(REMOVE_DUPLICATES calls)
coopref_cuda_list(coopref_cuda calls.inc ${calls})
coopref_cuda_list(coopref_cuda errors.inc ${errors})
coopref_cuda_list(coopref_cuda attributes.inc ${attributes})
# All streams are one here, and these calls kept their parameters when they got a new version.
list(TRANSFORM per_thread REPLACE ".+" "\\0_ptsz = \\0$<SEMICOLON> \\0_ptds = \\0")
set(unchanged cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuDeviceGetUuid cuDevicePrimaryCtxRelease
  cuDevicePrimaryCtxReset cuDevicePrimaryCtxSetFlags cuEventDestroy cuEventElapsedTime cuStreamDestroy)
list(TRANSFORM unchanged REPLACE ".+" "\\0 = \\0_v2")
coopref_cuda_library(coopref_cuda libcuda.so.1 "{ global: cu*; local: *; };" ${per_thread} ${unchanged})
coopref_isolate(coopref_cuda)

# The runtime is a thin client of the driver. Its symbols carry the soname as their version.
add_library(coopref_runtime OBJECT not_offered.cpp
  runtime/devices.cpp runtime/kernels.cpp runtime/memory.cpp runtime/runtime.cpp runtime/streams.cpp)
target_include_directories(coopref_runtime SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})
target_include_directories(coopref_runtime PRIVATE ${PROJECT_SOURCE_DIR})

coopref_cuda_names(calls cuda_runtime_api.h "CUDARTAPI (cuda[A-Za-z0-9_]+)")
coopref_cuda_names(per_thread cuda_runtime_api.h "__CUDART_API_PT[DSZ]+\\((cuda[A-Za-z0-9_]+)")
coopref_cuda_names(errors driver_types.h "\n +(cudaError[A-Za-z0-9]+) +=")
list(APPEND per_thread __cudaLaunchKernel)
list(APPEND calls ${per_thread} __cudaRegisterManagedVar __cudaRegisterHostVar)
list(REMOVE_DUPLICATES calls)
coopref_cuda_list(coopref_runtime calls.inc ${calls})
coopref_cuda_list(coopref_runtime errors.inc ${errors})
list(TRANSFORM per_thread REPLACE ".+" "\\0_ptsz = \\0$<SEMICOLON> \\0_ptds = \\0")
add_custom_target(coopref_cudart ALL)
foreach(major 12 13)
  add_library(coopref_cudart${major} SHARED runtime/version.cpp $<TARGET_OBJECTS:coopref_runtime>)
  target_compile_definitions(coopref_cudart${major} PRIVATE COOPREF_CUDA_MAJOR=${major})
  target_link_libraries(coopref_cudart${major} PRIVATE coopref_cuda)
  if(NOT COOPREF_SANITIZE)
    target_link_options(coopref_cudart${major} PRIVATE -static-libstdc++ LINKER:--strip-debug)
  endif()
  set_target_properties(coopref_cudart${major} PROPERTIES
    INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
  coopref_cuda_library(coopref_cudart${major} libcudart.so.${major}
    "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };" ${per_thread})
  add_dependencies(coopref_cudart coopref_cudart${major})
endforeach()
