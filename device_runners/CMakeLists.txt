find_package(reproc++ REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(Threads REQUIRED)
find_package(VulkanHeaders REQUIRED)
# Headers alone: the libraries are opened at run time. FindCUDAToolkit would prefer the system's.
find_path(NVRTC_INCLUDE_DIR nvrtc.h REQUIRED
  PATH_SUFFIXES targets/x86_64-linux/include targets/sbsa-linux/include
  PATHS ${CMAKE_PREFIX_PATH} /usr/local/cuda)

# The Vulkan driver checks modules with this too.
add_library(coopref_module_needs OBJECT vulkan/device_features.cpp vulkan/module_needs.cpp)
target_compile_definitions(coopref_module_needs PRIVATE SPV_ENABLE_UTILITY_CODE)
target_link_libraries(coopref_module_needs PUBLIC coopref::spirv Vulkan::Headers)
set_target_properties(coopref_module_needs PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(coopref_runners STATIC
  backtrace.cpp device.cpp emulator_runner.cpp messages.cpp optimizer.cpp outside_compiler.cpp
  ptx_runner.cpp runner.cpp shader_writer.cpp source_writer.cpp spirv_runner.cpp
  toolchain_runner.cpp user_command.cpp user_kernel.cpp user_shader.cpp worker.cpp
  cuda/back_end.cpp cuda/capabilities.cpp cuda/compiler.cpp cuda/executions.cpp
  cuda/instructions.cpp cuda/routes.cpp cuda/runner.cpp cuda/selection.cpp
  slang/back_end.cpp slang/coherence.cpp slang/compiler.cpp slang/handles.cpp
  slang/slang_accesses.cpp slang/slang_scalars.cpp
  vulkan/back_end.cpp vulkan/glsl_scalars.cpp vulkan/glsl_vectors.cpp vulkan/host_memory.cpp
  vulkan/instance.cpp vulkan/limits.cpp vulkan/physical_device.cpp
  vulkan/float_controls.cpp vulkan/runner.cpp vulkan/stand_ins.cpp vulkan/vector_forms.cpp)
coopref_for_shared_objects(coopref_runners)
target_include_directories(coopref_runners SYSTEM PRIVATE ${BOOST_INCLUDE_DIR} ${NVRTC_INCLUDE_DIR})
target_compile_definitions(coopref_runners
  PRIVATE COOPREF_VERSION="${PROJECT_VERSION}" SPV_ENABLE_UTILITY_CODE)
target_link_libraries(coopref_runners
  PUBLIC coopref::emulator
  PRIVATE $<BUILD_INTERFACE:coopref_module_needs> coopref::ptx coopref::spirv reproc++ Threads::Threads
    SPIRV-Tools-opt Vulkan::Headers ${CMAKE_DL_LIBS})

# Each builds on those before it.
set(prelude scalars.cuh matrix.cuh mma.cuh wmma.cuh tensor.cuh
  tile.cuh routes.cuh bulk.cuh sparse.cuh wgmma.cuh mma_h.cuh)
list(TRANSFORM prelude PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/cuda/prelude/)
coopref_embed(coopref_runners cuda_prelude ${prelude})
