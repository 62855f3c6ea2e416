find_path(BOOST_INCLUDE_DIR boost/multiprecision/cpp_int.hpp REQUIRED) # headers alone have no config

target_sources(coopref_emulator PRIVATE exact.cpp format.cpp mul_add.cpp summation.cpp)
target_include_directories(coopref_emulator SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
