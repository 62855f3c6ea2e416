foreach(script commands campaigns)
  add_test(NAME cli_${script}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:coopref>)
endforeach()
add_test(NAME cli_toolchains COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/toolchains.sh
  $<TARGET_FILE:coopref> $<IF:$<BOOL:${COOPREF_SANITIZE}>,10,60>)
set_tests_properties(cli_toolchains PROPERTIES ENVIRONMENT COOPREF_SLANGC=${COOPREF_SLANGC})
