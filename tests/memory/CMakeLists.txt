coopref_test(memory
  memory_test.cpp race_detector_test.cpp random_trace.cpp slow_model.cpp trace.cpp)
