find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(coopref_python STABLE_ABI NB_SUPPRESS_WARNINGS devices.cpp module.cpp ptx_kernels.cpp)
target_link_libraries(coopref_python PRIVATE coopref::conformance coopref::ptx coopref::spirv)
target_compile_definitions(coopref_python PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
target_compile_options(nanobind-static-abi3 PRIVATE -w)
add_dependencies(coopref_python coopref drivers)

# With PYTHONPATH=build/python, the package imports from the build tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/coopref)
set_target_properties(coopref_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} coopref/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

set(wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS coopref_python DESTINATION coopref ${wheel})
install(TARGETS coopref DESTINATION coopref/bin ${wheel})
coopref_install_drivers(coopref ${wheel})
install(CODE "set(module $<TARGET_FILE:coopref_python>)\nset(command $<TARGET_FILE:coopref>)" ${wheel})
install(SCRIPT vendor.cmake ${wheel})
coopref_install_licenses(coopref COMPILED_IN nanobind ${wheel})
