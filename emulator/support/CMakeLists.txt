target_sources(coopref_emulator PRIVATE child_process.cpp files.cpp json.cpp npy.cpp temporary_folder.cpp)
