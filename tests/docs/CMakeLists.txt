# It generates thousands of cases, which other tests already do under the sanitizers.
if(NOT COOPREF_SANITIZE)
  coopref_test(docs support_test.cpp LIBRARIES coopref_conformance)
  target_compile_definitions(docs_tests PRIVATE
    COOPREF_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs" COOPREF_HOPPER_DIR="${PROJECT_BINARY_DIR}/hopper")
endif()
