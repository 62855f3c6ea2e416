target_sources(coopref_emulator PRIVATE
  access.cpp clock.cpp definedness.cpp footprints.cpp history.cpp journal.cpp knowledge.cpp
  memory.cpp ordering.cpp race_detector.cpp release_sequences.cpp runs.cpp
  shadow_page.cpp touched.cpp)
