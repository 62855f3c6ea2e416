coopref_test(suite suite_test.cpp LIBRARIES coopref_conformance)
if(COOPREF_SANITIZE)
  # These write thousands of cases as JSON. The other tests build the same cases.
  set_property(TEST suite APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-*NeverChanges)
endif()
