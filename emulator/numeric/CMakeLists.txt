find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/multiprecision/cpp_int.hpp REQUIRED) # headers alone have no config

target_sources(coopref_emulator PRIVATE
  exact.cpp format.cpp gemm.cpp gemm_order.cpp hard_inputs.cpp mul_add.cpp parallel.cpp product.cpp scale.cpp sparse.cpp
  summation.cpp type_names.cpp kernels/kernels.cpp)
# Highway includes this file once for each target, so it cannot share a unit.
target_sources(coopref_emulator PRIVATE function_unit.cpp)
set_source_files_properties(function_unit.cpp TARGET_DIRECTORY coopref_emulator PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
# GCC would otherwise reorder the rows of a tile, so that each waits for its own last step.
set_source_files_properties(kernels/kernels.cpp TARGET_DIRECTORY coopref_emulator PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter;-fno-tree-reassoc>")
target_include_directories(coopref_emulator SYSTEM PUBLIC $<BUILD_INTERFACE:${BOOST_INCLUDE_DIR}>)
target_link_libraries(coopref_emulator PRIVATE hwy::hwy TBB::tbb)
