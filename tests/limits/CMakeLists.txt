find_package(Python REQUIRED)
add_test(NAME limits COMMAND Python::Interpreter -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(limits PROPERTIES
  ENVIRONMENT "COOPREF=$<TARGET_FILE:coopref>;COOPREF_SANITIZE=$<BOOL:${COOPREF_SANITIZE}>")
