cmake_minimum_required(VERSION 3.25)
project(installed LANGUAGES CXX)

find_package(coopref REQUIRED COMPONENTS spirv)

add_executable(reverse reverse.cpp)
target_link_libraries(reverse PRIVATE coopref::spirv)
