find_package(SPIRV-Tools REQUIRED)
coopref_test(readers case.cpp npy.cpp profile.cpp replay_test.cpp spirv.cpp
  LIBRARIES coopref_conformance coopref::spirv SPIRV-Tools)
