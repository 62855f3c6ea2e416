target_sources(coopref_emulator PRIVATE files.cpp json.cpp npy.cpp temporary_folder.cpp)
