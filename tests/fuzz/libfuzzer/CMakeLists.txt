# The kernels are slow to compile, and no reader's branch is in them: one target, no coverage.
set_source_files_properties(${PROJECT_SOURCE_DIR}/emulator/numeric/kernels/kernels.cpp
  TARGET_DIRECTORY coopref_emulator PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=fuzzer-no-link;-DHWY_COMPILE_ONLY_STATIC")

include(../readers.cmake)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(glslang REQUIRED)

# Coverage of the mutators would only mislead the search.
add_library(mutators OBJECT json_mutator.cpp main.cpp npy_mutator.cpp ptx_mutator.cpp
  spirv_mutator.cpp)
target_include_directories(mutators PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(mutators PRIVATE -fno-sanitize=all)
target_link_libraries(mutators
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json SPIRV-Tools glslang::glslang)

add_executable(fuzz_readers ${reader_sources})
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_readers PRIVATE mutators ${reader_libraries})
