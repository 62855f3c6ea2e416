include(readers.cmake)
coopref_test(readers ${reader_sources} replay_test.cpp LIBRARIES ${reader_libraries})
target_compile_definitions(readers_tests PRIVATE $<$<BOOL:${COOPREF_SANITIZE}>:COOPREF_SANITIZE>)
