coopref_unpack(ptx_jobs)
coopref_test(ptx execution_test.cpp harness.cpp job.cpp model_test.cpp module_test.cpp
  recordings_test.cpp removals_test.cpp rules_test.cpp LIBRARIES coopref::ptx)
target_compile_definitions(ptx_tests PRIVATE COOPREF_PTX_JOBS="${PROJECT_BINARY_DIR}/ptx_jobs")
