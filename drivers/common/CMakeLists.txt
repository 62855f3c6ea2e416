add_library(coopref_drivers STATIC
  capture.cpp emulation.cpp finding.cpp journal.cpp session.cpp settings.cpp summary.cpp
  suppressions.cpp watch.cpp)
target_link_libraries(coopref_drivers PUBLIC coopref::emulator)
