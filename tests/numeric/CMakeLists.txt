find_package(hwy REQUIRED)

coopref_test(numeric
  explain_test.cpp format_test.cpp gemm_test.cpp recordings_test.cpp reference.cpp summation_test.cpp
  LIBRARIES hwy::hwy)
target_include_directories(numeric_tests SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
if(COOPREF_SANITIZE)
  target_compile_definitions(numeric_tests PRIVATE COOPREF_SANITIZE)
else()
  set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
