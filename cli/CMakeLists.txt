find_package(CLI11 REQUIRED)

add_executable(coopref
  main.cpp
  campaign_output.cpp progress_bar.cpp device_arguments.cpp layout_picture.cpp
  devices.cpp export.cpp fuzz.cpp layout.cpp merge.cpp reduce.cpp report.cpp run.cpp show.cpp
  suite.cpp worker.cpp
  exec.cpp exec_buffers.cpp exec_device.cpp
  explain.cpp gemm.cpp gemm_arguments.cpp probe.cpp profiles.cpp)
target_link_libraries(coopref PRIVATE coopref_conformance coopref::spirv CLI11::CLI11)
target_compile_definitions(coopref PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
