# coopref_unite(DIRECTORY) compiles the files of each folder of a target as one unit, for all targets
# in and below DIRECTORY. Most of a file's time goes into the standard library and fmt, which a unit
# parses and instantiates once. A file with compile options of its own stays apart.
function(coopref_unite directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX "^nanobind")
  foreach(target IN LISTS targets)
    # Relative includes let checkouts share a compiler cache.
    set_target_properties(${target} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    coopref_unite(${child})
  endforeach()
endfunction()
