cmake_minimum_required(VERSION 3.25)
project(subproject LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(coopref SOURCE_DIR ${PROJECT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(coopref)

add_executable(product product.cpp)
target_link_libraries(product PRIVATE coopref::emulator)
