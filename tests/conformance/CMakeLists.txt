coopref_test(conformance
  generator_test.cpp judge_test.cpp kernels_test.cpp sparse_test.cpp usable_forms_test.cpp
  vectors_test.cpp
  LIBRARIES coopref_conformance)
