coopref_test(probe rule_fit_test.cpp LIBRARIES coopref_conformance)

if(COOPREF_SANITIZE)
  target_compile_definitions(probe_tests PRIVATE COOPREF_SANITIZE)
  return()
endif()

# probe exits with 0 only if each rule predicts fresh results. The profile must then load.
function(probe_test name)
  add_test(NAME probe_${name} COMMAND coopref probe ${ARGN} -o ${name}.json)
  add_test(NAME probe_${name}_profile COMMAND coopref profiles ${name}.json)
  set_tests_properties(probe_${name} PROPERTIES FIXTURES_SETUP probed_${name})
  set_tests_properties(probe_${name}_profile PROPERTIES FIXTURES_REQUIRED probed_${name})
endfunction()

probe_test(vulkan --device vulkan)
probe_test(emulator --device emulator --profile rdna4)
