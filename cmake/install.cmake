# Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS pgas oshrun EXPORT pgas INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS pgas_caf12 pgas_caf15 pgas_caf16 pgas_fortran EXPORT pgas)
install(TARGETS oshinfo)
# Clusters keep hwloc and {fmt} in prefixes of their own.
set_target_properties(pgas oshrun oshinfo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(static_flags "")
if(TARGET pgas_static)
  install(TARGETS pgas_static EXPORT pgas INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  get_target_property(static_flags pgas_static PGAS_FLAGS)
endif()

foreach(module pgas_ofi pgas_pmix pgas_symbols pgas_ucx pgas_verbs)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION "${CMAKE_INSTALL_LIBDIR}/pgas")
  endif()
endforeach()
install(TARGETS pgas_race DESTINATION "${CMAKE_INSTALL_LIBDIR}/pgas")
install(FILES src/debug/race/program/race.specs DESTINATION "${CMAKE_INSTALL_LIBDIR}/pgas")
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Users link nothing but the library itself, so the exported targets are the whole package.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/pgas")
install(EXPORT pgas FILE pgasConfig.cmake NAMESPACE pgas:: DESTINATION "${package_dir}")
write_basic_package_version_file(pgasConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/pgasConfigVersion.cmake" DESTINATION "${package_dir}")

foreach(directory bindir includedir libdir mandir)
  string(TOUPPER ${directory} name)
  file(RELATIVE_PATH ${directory} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${name}}")
endforeach()

# Writes pkg-config files that find the prefix from their own directory.
function(pgas_write_pkg_config directory prefix_from_file)
  string(REGEX REPLACE "/$" "" prefix_from_file "${prefix_from_file}")
  foreach(file pgas.pc pgas-fortran.pc)
    configure_file("${PROJECT_SOURCE_DIR}/cmake/${file}.in" "${directory}/${file}" @ONLY)
  endforeach()
endfunction()

file(RELATIVE_PATH prefix_from_pkg_config
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
pgas_write_pkg_config("${PROJECT_BINARY_DIR}/installed/pkgconfig" "${prefix_from_pkg_config}")
install(DIRECTORY "${PROJECT_BINARY_DIR}/installed/pkgconfig" TYPE LIB)
install(FILES cmake/fortran.specs DESTINATION "${CMAKE_INSTALL_LIBDIR}/pgas")

set(module_dir modulefiles/pgas)
file(RELATIVE_PATH prefix_from_module
     "${CMAKE_INSTALL_FULL_DATADIR}/${module_dir}" "${CMAKE_INSTALL_PREFIX}")
configure_file(packaging/modulefile.in installed/modulefile @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/installed/modulefile"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/${module_dir}" RENAME ${PROJECT_VERSION})
