# Copies the libraries that `module` and `command` link into the wheel. Each gets a name of its own:
# otherwise an older libstdc++ or TBB, loaded by NumPy or PyTorch, would stand in for it.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

function(patchelf)
  execute_process(COMMAND patchelf ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${command} MODULES ${module}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s)\\.so")

set(package $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/coopref)
file(MAKE_DIRECTORY ${package}/lib)
foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  string(REGEX REPLACE "^lib" "libcoopref-" own_name ${name})
  file(COPY_FILE ${library} ${package}/lib/${own_name})
  execute_process(COMMAND strip --strip-unneeded ${package}/lib/${own_name} COMMAND_ERROR_IS_FATAL ANY)
  patchelf(--set-soname ${own_name} ${package}/lib/${own_name})
  list(APPEND renamings --replace-needed ${name} ${own_name})
endforeach()

# Two copies of libstdc++ in a process would share their locale facets' ids, which are unique
# symbols, and crash. So the symbols of ours get names of their own too.
execute_process(COMMAND nm --dynamic --defined-only --portability --without-symbol-versions
  ${package}/lib/libcoopref-stdc++.so.6 OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \n]+ [^A] " symbols "${symbols}") # those of type A name versions
list(TRANSFORM symbols REPLACE "(.+) . " "\\1 coopref\\1\n")
list(REMOVE_DUPLICATES symbols)
file(WRITE ${package}/symbols ${symbols})

function(relink pattern search_path)
  file(GLOB files ${package}/${pattern})
  patchelf(--rename-dynamic-symbols ${package}/symbols ${files})
  patchelf(${renamings} ${files})
  patchelf(--force-rpath --set-rpath ${search_path} ${files})
endfunction()

relink(lib/* "$ORIGIN")
relink(_core.*.so "$ORIGIN/lib")
# The second is the environment's lib/, where conda keeps the Vulkan loader and NVRTC.
relink(bin/coopref "$ORIGIN/../lib:$ORIGIN/../../../..")
file(REMOVE ${package}/symbols)
