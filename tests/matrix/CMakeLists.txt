coopref_test(matrix operations_test.cpp recordings_test.cpp rules_test.cpp tensor_test.cpp vectors_test.cpp)
coopref_unpack(vectors)
target_compile_definitions(matrix_tests PRIVATE COOPREF_VECTORS_DIR="${PROJECT_BINARY_DIR}/vectors")
