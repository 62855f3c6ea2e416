target_sources(coopref_ptx PRIVATE loaded_kernel.cpp ptx_names.cpp)
