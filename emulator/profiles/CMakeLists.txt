target_sources(coopref_emulator PRIVATE
  capabilities.cpp compiler.cpp cuda_json.cpp formula.cpp functions_json.cpp gemm_form.cpp
  profile.cpp profile_json.cpp summation_json.cpp type_text.cpp vectors.cpp vectors_json.cpp
  vulkan_json.cpp)
