coopref_test(campaign campaign_test.cpp LIBRARIES coopref_conformance)
target_compile_definitions(campaign_tests PRIVATE FAULTY_WORKER="$<TARGET_FILE:faulty_worker>")
add_dependencies(campaign_tests faulty_worker)

if(NOT COOPREF_SANITIZE)
  add_test(NAME campaign_interrupted
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/interrupted.sh $<TARGET_FILE:coopref>)
endif()
