cmake_minimum_required(VERSION 3.25)
project(installed LANGUAGES CXX)

find_package(coopref REQUIRED COMPONENTS spirv conformance)

add_executable(components components.cpp)
target_link_libraries(components PRIVATE coopref::spirv coopref::conformance)
