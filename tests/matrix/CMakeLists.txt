coopref_test(matrix operations_test.cpp recordings_test.cpp rules_test.cpp tensor_test.cpp)
