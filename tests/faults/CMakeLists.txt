add_library(planted_faults STATIC faults.cpp faulty_emulator.cpp)
target_link_libraries(planted_faults PUBLIC coopref_conformance)
target_compile_options(planted_faults PRIVATE -O0)

# It reduces over a thousand cases, as other tests do with a few under the sanitizers.
if(NOT COOPREF_SANITIZE)
  coopref_test(faults hints_test.cpp power_test.cpp LIBRARIES planted_faults)
  set_tests_properties(faults PROPERTIES COST 500)
endif()
