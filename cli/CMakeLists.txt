find_package(CLI11 REQUIRED)

add_executable(coopref
  main.cpp
  profiles.cpp)
target_link_libraries(coopref PRIVATE coopref::emulator CLI11::CLI11)
target_compile_definitions(coopref PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
