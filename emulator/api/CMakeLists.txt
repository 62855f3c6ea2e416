target_sources(coopref_emulator PRIVATE
  allocation.cpp matrices.cpp number.cpp operands.cpp products.cpp run.cpp transfers.cpp)
