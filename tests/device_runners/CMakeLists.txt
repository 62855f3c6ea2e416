coopref_test(device_runners back_end_test.cpp LIBRARIES coopref_conformance coopref::spirv)
