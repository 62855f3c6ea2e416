coopref_test(spirv glsl_test.cpp LIBRARIES coopref::spirv)
