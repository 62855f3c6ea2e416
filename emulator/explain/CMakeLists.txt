target_sources(coopref_emulator PRIVATE accuracy.cpp report.cpp search.cpp trace.cpp values.cpp)
