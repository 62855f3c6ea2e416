coopref_test(program case_test.cpp LIBRARIES coopref_conformance)
