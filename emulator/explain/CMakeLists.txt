target_sources(coopref_emulator PRIVATE accuracy.cpp search.cpp trace.cpp values.cpp)
