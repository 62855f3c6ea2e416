# Runs a project's test once as each of three GPUs. Any command will do, a test executable too.
cmake_minimum_required(VERSION 3.25)
project(my_kernels LANGUAGES NONE)

find_program(COOPREF coopref REQUIRED)
find_package(Python REQUIRED)

enable_testing()
foreach(gpu sm90-vulkan rdna3 xe2)
  add_test(NAME row_sums_on_${gpu} COMMAND ${COOPREF} emulate --profile ${gpu} --
    ${Python_EXECUTABLE} -m pytest ${PROJECT_SOURCE_DIR}/test_row_sums.py)
endforeach()
