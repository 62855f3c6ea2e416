# coopref_install_licenses(FOLDER [COMPILED_IN PACKAGE] [OPTIONS OF install]) adds FOLDER/licenses,
# for the libraries that the rules before it have put into FOLDER.
function(coopref_install_licenses folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPILED_IN "")
  find_package(Python REQUIRED COMPONENTS Interpreter)
  install(CODE "
    set(environments [[${CMAKE_PREFIX_PATH}]])
    execute_process(COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/licenses.py]]
      \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}\" --environments \${environments}
      --compiled-in ${arg_COMPILED_IN} COMMAND_ERROR_IS_FATAL ANY)" ${arg_UNPARSED_ARGUMENTS})
endfunction()
