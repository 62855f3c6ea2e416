coopref_test(suite suite_test.cpp LIBRARIES coopref_conformance)
