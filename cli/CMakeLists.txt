find_package(CLI11 REQUIRED)

add_executable(coopref
  main.cpp
  campaign_output.cpp device_arguments.cpp layout_picture.cpp
  devices.cpp fuzz.cpp layout.cpp reduce.cpp run.cpp show.cpp worker.cpp
  exec.cpp exec_buffers.cpp exec_device.cpp
  explain.cpp gemm.cpp gemm_arguments.cpp probe.cpp profiles.cpp)
target_link_libraries(coopref PRIVATE coopref_conformance coopref::spirv CLI11::CLI11)
target_compile_definitions(coopref PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The bundle: the command and the libraries that it links, apart from the C library's own.
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" COMPONENT bundle)
set_target_properties(coopref PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS coopref RUNTIME_DEPENDENCY_SET linked COMPONENT bundle)
install(RUNTIME_DEPENDENCY_SET linked COMPONENT bundle DESTINATION lib
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE COMPONENT bundle DESTINATION .)
