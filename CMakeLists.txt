cmake_minimum_required(VERSION 3.25)
project(coopref VERSION 2.0.0 LANGUAGES CXX)

include(CMakeDependentOption)
option(COOPREF_SANITIZE "Build with ASan and UBSan" OFF)
cmake_dependent_option(COOPREF_FUZZERS "Build the readers' fuzzers, with Clang" OFF COOPREF_SANITIZE OFF)
option(COOPREF_SPIRV "Build coopref::spirv, which needs glslang and SPIRV-Tools" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(COOPREF_COMMAND "Build the command, which needs Vulkan's and CUDA's headers"
  ${PROJECT_IS_TOP_LEVEL} COOPREF_SPIRV OFF)
cmake_dependent_option(COOPREF_PYTHON "Build the Python package"
  ${PROJECT_IS_TOP_LEVEL} "COOPREF_COMMAND;NOT COOPREF_SANITIZE" OFF)
cmake_dependent_option(COOPREF_TESTS "Build the tests and benchmarks"
  ${PROJECT_IS_TOP_LEVEL} COOPREF_COMMAND OFF)

# An active environment's libraries come before the system's, which its compiler cannot link.
if(PROJECT_IS_TOP_LEVEL)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # clang-tidy rejects the flags that scanning adds
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

# A contracted multiply and add would round once where the modelled device rounds twice.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(COOPREF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(COOPREF_FUZZERS)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

# The Python module links such a library too. Hidden symbols keep its calls direct.
function(coopref_for_shared_objects target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

include(cmake/embed.cmake)
include(cmake/licenses.cmake)
include(cmake/unity.cmake)

add_subdirectory(emulator)
if(COOPREF_COMMAND)
  add_subdirectory(device_runners)
  add_subdirectory(conformance)
  add_subdirectory(drivers)
  add_subdirectory(cli)
endif()
if(COOPREF_PYTHON)
  add_subdirectory(python)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
if(COOPREF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(COOPREF_FUZZERS)
  add_subdirectory(tests/fuzz/libfuzzer)
endif()

if(COOPREF_SANITIZE AND COOPREF_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  include(cmake/precompiled.cmake)
endif()

# With -DCMAKE_UNITY_BUILD=OFF, a change to one file rebuilds sooner, and editors see each file.
if(CMAKE_UNITY_BUILD OR NOT DEFINED CMAKE_UNITY_BUILD)
  coopref_unite(${PROJECT_SOURCE_DIR})
endif()
