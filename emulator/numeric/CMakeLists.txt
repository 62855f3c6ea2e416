target_sources(coopref_emulator PRIVATE format.cpp)
