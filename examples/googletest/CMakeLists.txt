cmake_minimum_required(VERSION 3.25)
project(my_kernel LANGUAGES CXX)

find_package(coopref 1.0 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(GTest REQUIRED)

add_executable(gemm_test gemm_test.cpp)
target_link_libraries(gemm_test PRIVATE coopref::emulator Eigen3::Eigen GTest::gmock_main)
