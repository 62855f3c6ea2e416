find_package(SPIRV-Tools REQUIRED)
coopref_test(readers case.cpp npy.cpp profile.cpp ptx.cpp replay_test.cpp spirv.cpp
  LIBRARIES coopref_conformance coopref::ptx coopref::spirv SPIRV-Tools)
target_compile_definitions(readers_tests PRIVATE $<$<BOOL:${COOPREF_SANITIZE}>:COOPREF_SANITIZE>)
