target_sources(coopref_emulator PRIVATE
  allocation.cpp approximate.cpp gemm_problem.cpp host_matrix.cpp matrices.cpp number.cpp operands.cpp products.cpp
  run.cpp transfers.cpp)
