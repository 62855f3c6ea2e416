find_package(Eigen3 REQUIRED)

# Each file registers its own benchmarks; see bench.h.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(coopref_bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(coopref_bench PRIVATE coopref::spirv coopref_conformance Eigen3::Eigen)
target_compile_definitions(coopref_bench PRIVATE COOPREF_EXAMPLES_DIR="${PROJECT_SOURCE_DIR}/examples")
# The baseline gets every advantage. coopref itself chooses its instructions at run time.
set_source_files_properties(eigen.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-w")

if(COOPREF_PYTHON)
  find_package(Python REQUIRED)
  find_package(reproc++ REQUIRED)
  target_link_libraries(coopref_bench PRIVATE reproc++)
  add_dependencies(coopref_bench coopref_python)
  set_source_files_properties(python.cpp PROPERTIES COMPILE_DEFINITIONS
    "COOPREF_PYTHON_COMMAND=\"${Python_EXECUTABLE}\";COOPREF_PYTHON_PATH=\"${python_path}\"")
else()
  set_source_files_properties(python.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
