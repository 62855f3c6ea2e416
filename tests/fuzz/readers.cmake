# What the fuzzers and the test that replays their inputs are both made of. The fuzzers are built
# without the runners, and CI builds only the test, so a change that breaks them must break it too.
find_package(SPIRV-Tools REQUIRED)
set(reader_sources case.cpp npy.cpp profile.cpp ptx.cpp spirv.cpp)
list(TRANSFORM reader_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(APPEND reader_sources
  ${PROJECT_SOURCE_DIR}/conformance/case_file.cpp ${PROJECT_SOURCE_DIR}/conformance/markup.cpp)
set(reader_libraries coopref::ptx coopref::spirv SPIRV-Tools)
