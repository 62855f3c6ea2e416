find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(VulkanHeaders REQUIRED)
find_file(VULKAN_REGISTRY vk.xml REQUIRED PATH_SUFFIXES share/vulkan/registry)

# The tables are made now, and not by the build, so that the linter finds them.
set(tables ${CMAKE_CURRENT_BINARY_DIR}/tables)
execute_process(COMMAND ${Python_EXECUTABLE} generate_tables.py ${VULKAN_REGISTRY} device.json ${tables}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS generate_tables.py)

add_library(coopref_vulkan MODULE
  barriers.cpp capture.cpp command_buffer.cpp description.cpp descriptors.cpp device.cpp dispatch.cpp dispatch_memory.cpp
  enabled_features.cpp entry_points.cpp hazards.cpp inert.cpp matrices.cpp memory.cpp
  physical_device.cpp pipeline.cpp queries.cpp queue.cpp registry.cpp transfers.cpp vectors.cpp)
coopref_embed(coopref_vulkan common_device ${CMAKE_CURRENT_SOURCE_DIR}/device.json)
target_include_directories(coopref_vulkan PRIVATE ${tables})
target_compile_definitions(coopref_vulkan PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
# A definition of a command whose parameters are not Vulkan's would be an overload that nothing calls.
target_compile_options(coopref_vulkan PRIVATE
  $<IF:$<CXX_COMPILER_ID:GNU>,-Wmissing-declarations,-Wmissing-prototypes>)
target_link_libraries(coopref_vulkan PRIVATE coopref_drivers coopref_module_needs)
# The loader closes a driver with its last instance, while TBB's threads live on.
target_link_options(coopref_vulkan PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(coopref_vulkan PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
coopref_isolate(coopref_vulkan)

# If a line starts with "library_path", ncnn opens the driver itself, and no layer sees its calls.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/share/vulkan/icd.d/coopref_icd.json CONTENT [[
{"file_format_version": "1.0.1", "ICD": {"library_path": "../../../lib/libcoopref_vulkan.so", "api_version": "1.3.0"}}
]])
