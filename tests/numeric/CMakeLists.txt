find_package(hwy REQUIRED)

coopref_test(numeric
  explain_test.cpp format_test.cpp function_unit_test.cpp gemm_test.cpp recordings_test.cpp reference.cpp
  sparse_test.cpp summation_test.cpp
  LIBRARIES hwy::hwy)
target_include_directories(numeric_tests SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
coopref_unpack(products)
target_compile_definitions(numeric_tests PRIVATE COOPREF_PRODUCTS_DIR="${PROJECT_BINARY_DIR}/products")
coopref_unpack(functions)
set(functions COOPREF_FUNCTIONS_DIR="${PROJECT_BINARY_DIR}/functions")
target_compile_definitions(numeric_tests PRIVATE ${functions})
if(COOPREF_SANITIZE)
  target_compile_definitions(numeric_tests PRIVATE COOPREF_SANITIZE)
else()
  set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

add_executable(published_tests EXCLUDE_FROM_ALL published_test.cpp)
target_link_libraries(published_tests PRIVATE coopref::emulator GTest::gtest_main)

add_executable(all_inputs_tests EXCLUDE_FROM_ALL all_inputs_test.cpp)
target_link_libraries(all_inputs_tests PRIVATE coopref::emulator GTest::gtest_main)
target_compile_definitions(all_inputs_tests PRIVATE ${functions})

# The commands, on recordings.
set(tile ${PROJECT_SOURCE_DIR}/tests/recordings/muladd/mma_bf16_bf16_f32_k16)
add_test(NAME gemm_command COMMAND coopref gemm ${tile}/A.npy ${tile}/B.npy ${tile}/C.npy
  -o D.npy --profile sm90 --types bf16,bf16,f32)
add_test(NAME gemm_command_result COMMAND ${CMAKE_COMMAND} -E compare_files D.npy ${tile}/D.npy)
set_tests_properties(gemm_command PROPERTIES FIXTURES_SETUP gemm_result)
set_tests_properties(gemm_command_result PROPERTIES FIXTURES_REQUIRED gemm_result)

set(product ${PROJECT_SOURCE_DIR}/tests/recordings/gemm/f16_k256)
add_test(NAME explain_command COMMAND coopref explain ${product}/A.npy ${product}/B.npy
  ${product}/D_result_type_f16.npy --types f16,f16,f32 --profile sm90 --at 1,2)
set_tests_properties(explain_command PROPERTIES PASS_REGULAR_EXPRESSION
  "every element:\n  --profile sm90 --types f16,f16,f32 --result-type f16\n.*k = 240 to 255")
set_tests_properties(numeric PROPERTIES COST 500) # long, so it starts early
