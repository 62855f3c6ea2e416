# coopref_isolate(TARGET) makes a shared object safe to load into any process. The first libstdc++,
# TBB or SPIRV-Tools that a process loads serves all of it, and NumPy's may be older than ours. So
# TARGET gets copies of its libraries in TARGET.libs beside it, whose files and C++ symbols have
# names of their own. It needs patchelf.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(coopref_isolate target)
    if(COOPREF_SANITIZE) # only programs of the same build can load it
      return()
    endif()
    add_custom_command(TARGET ${target} POST_BUILD COMMAND ${CMAKE_COMMAND} -Dname=${target}
      -Dbinary=$<TARGET_FILE:${target}> -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
  endfunction()
  return()
endif()

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(GET_RUNTIME_DEPENDENCIES MODULES ${binary} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s)\\.so")
get_filename_component(folder ${binary} DIRECTORY)
set(folder ${folder}/${name}.libs)
set(symbols ${folder}/symbols)

set(stale NO)
foreach(library IN LISTS libraries)
  get_filename_component(file ${library} NAME)
  list(APPEND renamings --replace-needed ${file} ${name}-${file})
  if(${library} IS_NEWER_THAN ${folder}/${name}-${file})
    set(stale YES)
  endif()
endforeach()

function(relink file search_path)
  run(patchelf --rename-dynamic-symbols ${symbols} ${file})
  run(patchelf ${renamings} ${file})
  run(patchelf --force-rpath --set-rpath ${search_path} ${file})
endfunction()

if(stale)
  file(REMOVE_RECURSE ${folder})
  execute_process(COMMAND nm --dynamic --defined-only --portability --without-symbol-versions
    ${libraries} OUTPUT_VARIABLE defined COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^ \n]+ [^A] " defined "${defined}") # those of type A name versions
  list(FILTER defined EXCLUDE REGEX "^(_init|_fini|_end|_edata|__bss_start) ")
  list(TRANSFORM defined REPLACE "(.+) . " "\\1 ${name}\\1\n")
  list(REMOVE_DUPLICATES defined)
  file(WRITE ${symbols} ${defined})
  foreach(library IN LISTS libraries)
    get_filename_component(file ${library} NAME)
    run(strip --strip-unneeded ${library} -o ${folder}/unfinished)
    run(patchelf --set-soname ${name}-${file} ${folder}/unfinished)
    relink(${folder}/unfinished "$ORIGIN")
    file(RENAME ${folder}/unfinished ${folder}/${name}-${file})
  endforeach()
endif()
relink(${binary} "$ORIGIN/${name}.libs")
