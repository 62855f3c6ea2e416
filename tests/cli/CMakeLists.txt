foreach(script commands campaigns)
  add_test(NAME cli_${script}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:coopref>)
endforeach()
