find_package(CLI11 REQUIRED)

add_executable(coopref
  main.cpp
  batch.cpp campaign_output.cpp device_arguments.cpp exec_buffers.cpp exec_ptx.cpp flag_values.cpp
  gemm_arguments.cpp layout_picture.cpp npy_types.cpp output_paths.cpp progress_bar.cpp
  work_arguments.cpp
  devices.cpp emulate.cpp exec.cpp explain.cpp export.cpp fuzz.cpp gemm.cpp layout.cpp merge.cpp
  probe.cpp profiles.cpp reduce.cpp report.cpp run.cpp show.cpp suite.cpp worker.cpp)
target_link_libraries(coopref PRIVATE coopref_conformance coopref_drivers coopref::ptx coopref::spirv CLI11::CLI11)
target_compile_definitions(coopref PRIVATE COOPREF_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
