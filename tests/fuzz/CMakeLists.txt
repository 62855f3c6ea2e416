find_package(SPIRV-Tools REQUIRED)
# Linked as the fuzzers are, without the runners, so that a change which breaks their build shows here.
coopref_test(readers case.cpp npy.cpp profile.cpp ptx.cpp replay_test.cpp spirv.cpp
  ${PROJECT_SOURCE_DIR}/conformance/case_file.cpp ${PROJECT_SOURCE_DIR}/conformance/markup.cpp
  LIBRARIES coopref::ptx coopref::spirv SPIRV-Tools)
target_compile_definitions(readers_tests PRIVATE $<$<BOOL:${COOPREF_SANITIZE}>:COOPREF_SANITIZE>)
