target_sources(coopref_emulator PRIVATE
  context.cpp elementwise.cpp fragment.cpp memory.cpp multiply.cpp race_detector.cpp reduce.cpp
  scalar.cpp strided.cpp tensor_access.cpp tensor_address.cpp tensor_layout.cpp typing.cpp)
