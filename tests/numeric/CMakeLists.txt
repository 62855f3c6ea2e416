coopref_test(numeric format_test.cpp)
