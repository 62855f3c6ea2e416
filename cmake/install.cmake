# `cmake --install` gives the headers, the libraries, their CMake package, the command and its drivers.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/coopref)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
foreach(part emulator spirv runners conformance)
  if(TARGET coopref_${part})
    set_target_properties(coopref_${part} PROPERTIES EXPORT_NAME ${part})
    install(TARGETS coopref_${part} EXPORT coopref-${part}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT coopref-${part} NAMESPACE coopref:: DESTINATION ${package_folder})
  endif()
endforeach()
# The runners need it, but it has no public header.
set_target_properties(coopref_ptx PROPERTIES EXPORT_NAME ptx)
install(TARGETS coopref_ptx EXPORT coopref-emulator)
write_basic_package_version_file(coopref-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/coopref-config.cmake ${PROJECT_BINARY_DIR}/coopref-config-version.cmake
  DESTINATION ${package_folder})

if(NOT COOPREF_COMMAND)
  return()
endif()
# To change the path on installing, CMake would pad it with empty entries, which name the current
# folder.
set_target_properties(coopref PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS coopref)
coopref_install_drivers(.)
coopref_install_licenses(libexec/coopref)

# The bundle: the command, its drivers, and the libraries that it links, apart from the C library's own.
set(bundle COMPONENT bundle EXCLUDE_FROM_ALL)
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" ${bundle})
install(TARGETS coopref RUNTIME_DEPENDENCY_SET linked ${bundle})
install(RUNTIME_DEPENDENCY_SET linked PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
  DESTINATION lib ${bundle})
coopref_install_drivers(. ${bundle})
install(FILES LICENSE DESTINATION . ${bundle})
coopref_install_licenses(. ${bundle})
