find_package(Eigen3 REQUIRED)
find_package(reproc++ REQUIRED)
find_path(CUTLASS_INCLUDE_DIR cutlass/layout/matrix.h REQUIRED)
set(COOPREF_SLANGC ${PROJECT_SOURCE_DIR}/build/tools/slangtorch/bin/slangc
  CACHE FILEPATH "Slang's compiler, which ./dev test installs here")

coopref_test(api
  cases_test.cpp coopmat_test.cpp cutlass_test.cpp gemm_test.cpp slang_test.cpp sycl_wmma_test.cpp
  LIBRARIES coopref::conformance Eigen3::Eigen reproc++)
add_dependencies(api_tests coopref)
# It sees the model's TensorLayout, where the others mean the public one.
set_source_files_properties(cases_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(api_tests
  PRIVATE COOPREF_SLANGC="${COOPREF_SLANGC}" COOPREF_COMMAND="$<TARGET_FILE:coopref>")
target_include_directories(api_tests SYSTEM PRIVATE
  ${CUTLASS_INCLUDE_DIR} ${NVRTC_INCLUDE_DIR} ${NVRTC_INCLUDE_DIR}/cccl)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU) # Clang gives up before the last error
  add_test(NAME api_compile_errors COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors.sh
    ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
endif()

if(COOPREF_SANITIZE)
  # These search every profile, or shrink, which takes minutes without optimisation.
  set_property(TEST api APPEND PROPERTY ENVIRONMENT
    GTEST_FILTER=-Matchers.Notice*:Matchers.NameThe*:Generators.*)
endif()
