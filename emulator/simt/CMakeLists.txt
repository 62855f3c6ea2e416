target_sources(coopref_emulator PRIVATE
  accesses.cpp across_lanes.cpp arithmetic.cpp code.cpp constant_reads.cpp control.cpp dispatch.cpp
  kernel_choice.cpp undefined_branches.cpp lane_access.cpp matrices.cpp moves.cpp registers.cpp row_kernels.cpp
  subgroup.cpp synchronization.cpp scope_instance.cpp tensor_state.cpp transfers.cpp vectors.cpp workgroup.cpp)
# Highway includes this file once for each instruction set.
set_source_files_properties(row_kernels.cpp TARGET_DIRECTORY coopref_emulator PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
