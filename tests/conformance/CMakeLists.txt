coopref_test(conformance generator_test.cpp judge_test.cpp usable_forms_test.cpp
  LIBRARIES coopref_conformance)
