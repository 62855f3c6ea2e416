coopref_test(emulate emulation_test.cpp suppressions_test.cpp LIBRARIES coopref_drivers)

add_executable(reporter reporter.cpp)
target_link_libraries(reporter PRIVATE coopref_drivers)
target_compile_options(reporter PRIVATE -O0)
target_compile_definitions(emulate_tests PRIVATE REPORTER="$<TARGET_FILE:reporter>")
add_dependencies(emulate_tests reporter)
