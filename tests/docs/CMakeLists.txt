# Other tests already do all this under the sanitizers.
if(COOPREF_SANITIZE)
  return()
endif()

find_package(Eigen3 REQUIRED)
coopref_test(docs snippets_test.cpp support_test.cpp LIBRARIES coopref_conformance Eigen3::Eigen)
target_compile_definitions(docs_tests PRIVATE
  COOPREF_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs" COOPREF_HOPPER_DIR="${PROJECT_BINARY_DIR}/hopper")
coopref_pytest(docs_manual)
