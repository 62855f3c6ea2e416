target_sources(coopref_emulator PRIVATE
  capabilities.cpp profile.cpp profile_json.cpp summation_json.cpp)
