find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# coopref_test(NAME SOURCES... [LIBRARIES ...]) adds the GoogleTest binary NAME_tests.
function(coopref_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name}_tests ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}_tests
    PRIVATE coopref::emulator GTest::gmock GTest::gtest_main rapidcheck ${arg_LIBRARIES})
  target_compile_definitions(${name}_tests PRIVATE COOPREF_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
  # The time goes into compiling test bodies, not running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

# The package in the build tree, the tests themselves, and the Triton that ./dev installs.
set(python_path ${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}:${PROJECT_BINARY_DIR}/triton)

# coopref_pytest(NAME) runs the Python tests of the present folder on the package in the build tree.
function(coopref_pytest name)
  if(COOPREF_PYTHON)
    find_package(Python REQUIRED)
    add_test(NAME ${name} COMMAND Python::Interpreter -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT PYTHONPATH=${python_path})
  endif()
endfunction()

# coopref_unpack(NAME) unpacks recordings/NAME.tar.xz into the folder NAME of the build tree.
function(coopref_unpack name)
  set(archive ${PROJECT_SOURCE_DIR}/tests/recordings/${name}.tar.xz)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/${name})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR}/${name})
endfunction()

# A campaign that found its state would resume, and run nothing.
set(findings ${PROJECT_BINARY_DIR}/findings)
add_test(NAME no_findings COMMAND ${CMAKE_COMMAND} -E rm -rf ${findings})
set_tests_properties(no_findings PROPERTIES FIXTURES_SETUP findings COST 2000)

# Each folder with a CMakeLists.txt tests the part of the same name.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
