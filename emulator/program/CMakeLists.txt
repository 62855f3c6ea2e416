target_sources(coopref_emulator PRIVATE
  case_json.cpp evaluate.cpp expression.cpp frame.cpp interpreter.cpp listing.cpp operations.cpp
  sparsity.cpp steps.cpp support.cpp validate.cpp vectors.cpp walk.cpp)
