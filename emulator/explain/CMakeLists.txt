target_sources(coopref_emulator PRIVATE accuracy.cpp excerpt.cpp recipe.cpp report.cpp search.cpp trace.cpp values.cpp)
