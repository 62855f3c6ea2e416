find_package(hwy REQUIRED)
coopref_test(simt row_kernels_test.cpp LIBRARIES hwy::hwy)
